package io.sluice.sink;

import io.sluice.bridge.Expressions;
import io.sluice.bridge.RowCompiler;
import io.sluice.bridge.RowProgram;
import io.sluice.bridge.TableDefinition;
import io.sluice.spec.Expectation;
import io.sluice.spec.Purpose;
import io.sluice.target.Columns;
import io.sluice.target.ConvertedRows;
import io.sluice.target.FolderFiles;
import io.sluice.target.PartitionKeys;
import io.sluice.target.Staged;
import io.sluice.target.StagedFiles;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * A write that replaces the rows of a condition or of some partitions, and so the earlier rejects
 * of that part.
 *
 * @param target the definition for which the sink's files were planned
 * @param staged the sink's files
 * @param input the columns that the rules see
 * @param rejectedAt the {@code _quarantined_at} of this write's rejects
 */
record PartialOverwrite(
    Request request,
    Scope scope,
    TableDefinition target,
    Staged staged,
    StructType input,
    long rejectedAt) {
  /** Empty for any other write. A DELETE judges no input, so it keeps the quarantine. */
  static Optional<PartialOverwrite> of(
      Request request, Scope scope, Staged staged, StructType input, long rejectedAt) {
    boolean isPartial = scope instanceof Scope.Matching || scope instanceof Scope.Partitions;
    if (!isPartial || request.purpose() == Purpose.DELETE) {
      return Optional.empty();
    }
    if (staged instanceof StagedFiles files) {
      return Optional.of(
          new PartialOverwrite(request, scope, files.definition(), staged, input, rejectedAt));
    }
    if (staged instanceof FolderFiles files) {
      return Optional.of(
          new PartialOverwrite(
              request, scope, files.definition().asTable(), staged, input, rejectedAt));
    }
    return Optional.empty();
  }

  /**
   * Its tasks must have run. A partition belongs to it even if all its rows were rejected.
   *
   * @param rejects empty if the write has none
   */
  OverwrittenPart part(Optional<Dataset<Row>> rejects) {
    if (scope instanceof Scope.Matching matching) {
      List<String> columns = columnsOf(matching.condition());
      // Over these columns alone, so that the name outlives changes to the others.
      StructType used =
          new StructType(columns.stream().map(target.schema()::apply).toArray(StructField[]::new));
      RowProgram program = new RowCompiler(request.session(), used).condition(matching.condition());
      return part(columns + program.fingerprint(), matching.condition(), rejects);
    }
    PartitionKeys keys = new PartitionKeys(request.session(), target);
    Set<String> all = new TreeSet<>(keys.of(staged.files()));
    rejects.map(this::partitionsOf).ifPresent(all::addAll);
    return part(
        target.layout().partitionBy().toString() + all, keys.key().isin(all.toArray()), rejects);
  }

  /** True for the rows, with these columns, that would satisfy a condition in the target. */
  Column holds(Column condition, StructType rows) {
    return new ConvertedRows(request.session(), target, rows, columnsOf(condition))
        .satisfy(condition);
  }

  /** The rows that go to the target; empty if there are none. */
  Optional<Dataset<Row>> written() {
    if (staged.files().isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        staged instanceof StagedFiles files ? files.read() : ((FolderFiles) staged).read());
  }

  private OverwrittenPart part(String name, Column condition, Optional<Dataset<Row>> rejects) {
    return new OverwrittenPart(
        name,
        rejectedAt,
        columns -> holds(condition, columns),
        rejects
            .filter(rows -> !rows.where(functions.not(holds(condition, rows.schema()))).isEmpty())
            .map(rows -> new StrayRejects(this, condition, rows)));
  }

  private List<String> columnsOf(Column condition) {
    return new RowCompiler(request.session(), target.schema())
        .columnsOf(condition).stream()
            .map(read -> Columns.find(target.schema(), read).orElseThrow().name())
            .distinct()
            .sorted()
            .toList();
  }

  /**
   * A value that is NULL, or that a rule has rejected, names no partition: the loads of all days
   * may have rejects with that same bad date.
   */
  private Set<String> partitionsOf(Dataset<Row> rejects) {
    ConvertedRows converted =
        new ConvertedRows(
            request.session(), target, rejects.schema(), target.layout().partitionBy());
    Column broken = Expressions.column(RejectedRows.FAILED_RULES);
    if (rejects.schema().apply(RejectedRows.FAILED_RULES).dataType() instanceof StringType) {
      broken = functions.from_json(broken, DataTypes.createArrayType(DataTypes.StringType));
    }
    Column isDoubtful =
        functions.arrays_overlap(broken, functions.lit(rulesThatRead(converted.columnsRead())));
    Column isComplete =
        target.layout().partitionBy().stream()
            .map(name -> Expressions.column(name).isNotNull())
            .reduce(functions.lit(true), Column::and);
    return converted
        .select(rejects.where(functions.not(isDoubtful)), isComplete)
        .select(new PartitionKeys(request.session(), target).key())
        .distinct()
        .collectAsList()
        .stream()
        .map(row -> row.getString(0))
        .collect(Collectors.toSet());
  }

  private String[] rulesThatRead(List<String> columns) {
    RowCompiler compiler = new RowCompiler(request.session(), input);
    List<String> names = new ArrayList<>();
    for (Expectation rule : request.spec().expectations()) {
      if (rule.action() == Expectation.Action.QUARANTINE
          && compiler.columnsOf(Expressions.parse(request.session(), rule.sql())).stream()
              .anyMatch(read -> columns.stream().anyMatch(read::equalsIgnoreCase))) {
        names.add(rule.name());
      }
    }
    return names.toArray(String[]::new);
  }
}
