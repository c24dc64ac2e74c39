package io.sluice.statement;

import io.sluice.api.WriteResult;
import io.sluice.catalog.NamedTargets;
import io.sluice.catalog.Statement;
import io.sluice.catalog.TableStore;
import io.sluice.catalyst.Columns;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.format.delta.protocol.DeltaRules;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.options.StoredOptions;
import io.sluice.options.WriteContext;
import io.sluice.options.WriteParser;
import io.sluice.source.LastResult;
import io.sluice.source.PipelineTable;
import io.sluice.spec.Format;
import io.sluice.spec.Mode;
import io.sluice.spec.PartitionOverwrite;
import io.sluice.spec.Purpose;
import io.sluice.spec.Refresh;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TableDirectory;
import io.sluice.spec.TargetSpec;
import io.sluice.write.TableUpkeep;
import io.sluice.write.ownership.OverwriteScope;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Runs each statement as a write like any other. */
public final class Statements {
  private Statements() {}

  /** For Spark to plan, and then to run or only to explain. */
  static PipelineTable open(Statement.Insert insert, Dataset<Row> query, boolean willRun) {
    if (willRun) {
      LastResult.clear(query.sparkSession()); // It may fail while Spark plans it.
    }
    return insert(insert, query);
  }

  /** The input is the statement's query, or a frame without columns. */
  static void run(Statement statement, Dataset<Row> input) {
    SparkSession session = input.sparkSession();
    LastResult.publish(
        session,
        () -> {
          if (statement instanceof Statement.Insert insert) {
            return insert(insert, input).save();
          }
          if (statement instanceof Statement.Delete delete) {
            return delete(session, delete).save();
          }
          if (statement instanceof Statement.Truncate truncate) {
            return reset(session, truncate.target(), Map.of());
          }
          return new TableCreation(session, (Statement.Define) statement).run(input);
        });
  }

  /** Clears a writer's rows, rejects and markers, and keeps the table. */
  static WriteResult reset(SparkSession session, TargetSpec target, Map<String, String> writer) {
    Map<String, String> options = optionsFor(session, target, writer);
    options.put(SinkOptions.REFRESH.key(), Refresh.RESET.name());
    return PipelineTable.save(
        WriteParser.parse(
            options,
            new WriteContext(Mode.APPEND, false, Purpose.TRUNCATE),
            new NamedTargets(session)),
        session.emptyDataFrame());
  }

  /** The user's options, with the place that the statement names. */
  static Map<String, String> optionsFor(
      SparkSession session, TargetSpec target, Map<String, String> given) {
    Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    options.putAll(target.storageOptions());
    options.putAll(given);
    String path = options.put(SinkOptions.PATH.key(), target.path());
    if (path != null && !TableStore.isSame(session, path, target.path())) {
      throw conflict(
          target,
          "the table is there, but the write names another path",
          "Remove the option path.");
    }
    String format = options.getOrDefault(SinkOptions.FORMAT.key(), Format.DELTA.label());
    if (!format.strip().equalsIgnoreCase(Format.DELTA.label())) {
      throw conflict(target, "a catalog's table is a Delta table", "Remove the option format.");
    }
    return options;
  }

  /** No rows, in the columns that a write must offer a table. */
  static Dataset<Row> noRows(SparkSession session, StructType table) {
    StructField[] fields = DeltaRules.withoutCharTypes(table).fields();
    List<StructField> offered =
        Stream.of(fields).filter(field -> !TableUpkeep.isFilledIn(field)).toList();
    return session.createDataFrame(List.<Row>of(), Columns.schemaOf(offered));
  }

  private static PipelineTable insert(Statement.Insert insert, Dataset<Row> query) {
    SparkSession session = query.sparkSession();
    TableDefinition table =
        insert.table().isPresent()
            ? insert.table().get().definition()
            : definitionOf(session, insert.target());
    Map<String, String> options = optionsFor(session, insert.target(), insert.options());
    InsertedColumns columns =
        new InsertedColumns(session, insert.target().refusals(), insert.columns(), table.schema());
    Dataset<Row> rows = insert.isByName() ? query : columns.byPosition(query);
    if (insert.isSql() || !insert.isByName()) {
      rows = columns.completed(rows);
      // A literal has a type of its own, so each value is cast and checked instead of its type.
      options.putIfAbsent(SinkOptions.SCHEMA_DEFINITION.key(), table.schema().json());
      // A misspelt name must not become a column.
      if (!StoredOptions.in(table.properties()).containsKey(SinkOptions.MERGE_SCHEMA.key())) {
        options.putIfAbsent(SinkOptions.MERGE_SCHEMA.key(), "false");
      }
    }
    options.putIfAbsent(SinkOptions.OVERWRITE_SCHEMA.key(), "false");
    if (insert.replaces() != Statement.Replaces.NOTHING) {
      boolean isDynamic =
          insert.replaces() == Statement.Replaces.PARTITIONS
              && !options.containsKey(SinkOptions.REPLACE_WHERE.key())
              && !table.layout().partitionBy().isEmpty();
      options.putIfAbsent(
          SinkOptions.PARTITION_OVERWRITE.key(),
          (isDynamic ? PartitionOverwrite.DYNAMIC : PartitionOverwrite.STATIC).name());
    }
    Mode mode = insert.replaces() == Statement.Replaces.NOTHING ? Mode.APPEND : Mode.OVERWRITE;
    TableDirectory tables =
        insert.table().map(own -> own.tables(session)).orElseGet(() -> new NamedTargets(session));
    return write(insert.target(), options, WriteContext.batch(mode), tables, insert.where(), rows);
  }

  private static PipelineTable delete(SparkSession session, Statement.Delete delete) {
    TargetSpec target = delete.table().target();
    return write(
        target,
        optionsFor(session, target, delete.options()),
        new WriteContext(Mode.OVERWRITE, false, Purpose.DELETE),
        new NamedTargets(session),
        Optional.of(delete.where()),
        noRows(session, delete.table().definition().schema()));
  }

  private static PipelineTable write(
      TargetSpec target,
      Map<String, String> options,
      WriteContext context,
      TableDirectory tables,
      Optional<Statement.Condition> where,
      Dataset<Row> rows) {
    // Only so that the parser refuses what contradicts a conditional overwrite; it is not applied.
    if (where.isPresent()
        && options.put(SinkOptions.REPLACE_WHERE.key(), where.get().text()) != null) {
      throw conflict(
          target,
          "the statement has a condition, and the option replaceWhere another",
          "Keep one of them.");
    }
    return new PipelineTable(
        WriteParser.parse(options, context, tables),
        rows,
        where.map(condition -> new OverwriteScope.Matching(condition.column(), condition.text())));
  }

  private static PipelineException conflict(TargetSpec target, String problem, String remedy) {
    return target.refusals().of(ErrorCode.OPTION_CONFLICT, problem, remedy);
  }

  static TableDefinition definitionOf(SparkSession session, TargetSpec target) {
    return new TableUpkeep(session, target)
        .definition()
        .orElseThrow(
            () ->
                new Refusals("use", target.path())
                    .of(
                        ErrorCode.TARGET_MISSING,
                        "there is no Delta table",
                        "Check the path, or drop the table's name and create it again."));
  }
}
