package io.sluice.statement;

import io.sluice.api.WriteResult;
import io.sluice.catalog.GovernedTables;
import io.sluice.catalog.NamedTargets;
import io.sluice.catalog.TableStore;
import io.sluice.catalyst.Catalogs;
import io.sluice.catalyst.Expressions;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.name.TableName;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import io.sluice.write.SharedWriters;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.catalog.procedures.BoundProcedure;
import org.apache.spark.sql.connector.catalog.procedures.ProcedureParameter;
import org.apache.spark.sql.connector.catalog.procedures.UnboundProcedure;
import org.apache.spark.sql.connector.read.LocalScan;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * One of {@code CALL pipeline.system.<name>(...)}.
 *
 * @param catalog where a table's name is looked up first
 */
public record Procedure(String catalog, String name) implements UnboundProcedure, BoundProcedure {
  public static final String NAMESPACE = "system";

  private static final String RESET = "reset";

  public static final List<String> NAMES = List.of(RESET, "writers");

  private record Result(StructType readSchema, List<Row> found) implements LocalScan {
    @Override
    public InternalRow[] rows() {
      return found.stream()
          .map(row -> Expressions.internal(row, readSchema))
          .toArray(InternalRow[]::new);
    }
  }

  @Override
  public String description() {
    return name.equals(RESET)
        ? "Clears a table's rows, rejects and transaction ids; in a shared table, those of one"
            + " writer"
        : "Lists a shared table's writers, each with its rows, files and last write";
  }

  @Override
  public BoundProcedure bind(StructType arguments) {
    return this;
  }

  @Override
  public boolean isDeterministic() {
    return false;
  }

  @Override
  public ProcedureParameter[] parameters() {
    ProcedureParameter table =
        ProcedureParameter.in("table", DataTypes.StringType)
            .comment("A table's name or path")
            .build();
    ProcedureParameter writer =
        ProcedureParameter.in("writer_id", DataTypes.StringType)
            .defaultValue("NULL")
            .comment("By default the session's")
            .build();
    return name.equals(RESET)
        ? new ProcedureParameter[] {table, writer}
        : new ProcedureParameter[] {table};
  }

  @Override
  public Iterator<Scan> call(InternalRow arguments) {
    SparkSession session = SparkSession.active();
    TargetSpec table = locate(session, arguments.isNullAt(0) ? "" : arguments.getString(0));
    if (!name.equals(RESET)) {
      List<Row> writers = new SharedWriters(session, table, Refusals.reading(table.path())).list();
      return List.<Scan>of(new Result(SharedWriters.COLUMNS, writers)).iterator();
    }
    Map<String, String> writer =
        arguments.isNullAt(1)
            ? Map.of()
            : new SharedWriters(session, table, table.refusals()).optionsOf(arguments.getString(1));
    WriteResult reset = Statements.reset(session, table, writer);
    Row changed = RowFactory.create(!reset.committer().equals(WriteResult.NOTHING.committer()));
    return List.<Scan>of(new Result(StructType.fromDDL("changed BOOLEAN"), List.of(changed)))
        .iterator();
  }

  /** A name without its catalog may be this catalog's or the current one's, but not both. */
  private TargetSpec locate(SparkSession session, String table) {
    Refusals refusals = new Refusals("use", table);
    if (table.contains("/")) {
      TargetSpec target = TargetSpec.at(table, Format.DELTA, Map.of());
      Statements.definitionOf(session, target);
      return target;
    }
    List<String> parts = table.isBlank() ? List.of("") : Expressions.nameParts(table);
    boolean isQualified = parts.size() > 1 && Catalogs.isCatalog(session, parts.get(0));
    List<TargetSpec> found =
        Stream.of(TableName.of(parts), new TableName(Optional.of(catalog), parts))
            .limit(isQualified ? 1 : 2)
            .map(candidate -> NamedTargets.resolve(session, candidate))
            .filter(candidate -> isQualified || GovernedTables.isDelta(candidate))
            .flatMap(
                candidate -> TableStore.of(session, candidate).find(candidate.table()).stream())
            .map(TableStore.Entry::target)
            .distinct()
            .toList();
    if (found.size() > 1) {
      throw refusals.of(
          ErrorCode.OPTION_CONFLICT,
          "both %s and %s have a table of that name"
              .formatted(catalog, session.catalog().currentCatalog()),
          "Put the catalog's name in front.");
    }
    if (found.isEmpty()) {
      throw refusals.of(
          ErrorCode.TARGET_MISSING,
          "there is no such table",
          "Give its name, as in 'pipeline.sales.orders', or its path.");
    }
    return found.get(0);
  }
}
