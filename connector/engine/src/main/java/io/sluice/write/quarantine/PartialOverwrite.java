package io.sluice.write.quarantine;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.RowCompiler;
import io.sluice.datafile.PartitionValues;
import io.sluice.datafile.StagedOutput;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.table.StagedFiles;
import io.sluice.format.files.FolderFiles;
import io.sluice.quality.RejectedRows;
import io.sluice.schema.ConvertedRows;
import io.sluice.spec.Expectation;
import io.sluice.spec.Purpose;
import io.sluice.write.destination.SinkRequest;
import io.sluice.write.ownership.OverwriteScope;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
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
public record PartialOverwrite(
    SinkRequest request,
    OverwriteScope scope,
    TableDefinition target,
    StagedOutput staged,
    StructType input,
    long rejectedAt) {
  /** Empty for any other write. A DELETE judges no input, so it keeps the quarantine. */
  public static Optional<PartialOverwrite> of(
      SinkRequest request,
      OverwriteScope scope,
      StagedOutput staged,
      StructType input,
      long rejectedAt) {
    boolean isPartial =
        scope instanceof OverwriteScope.Matching || scope instanceof OverwriteScope.Partitions;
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

  /** The part of a write that has no rejects. Its tasks must have run. */
  OverwrittenPart part() {
    return scope instanceof OverwriteScope.Matching matching
        ? where(matching.condition())
        : partitions(Set.of());
  }

  /**
   * The part of a write that has these. A partition belongs to it even if all its rows were
   * rejected.
   */
  OverwrittenPart part(Supplier<Dataset<Row>> rejects) {
    return scope instanceof OverwriteScope.Matching
        ? part()
        : partitions(partitionsOf(rejects.get()));
  }

  private OverwrittenPart where(Column condition) {
    SparkSession session = request.session();
    List<String> columns =
        new RowCompiler(session, target.schema())
            .columnsOf(condition).stream()
                .map(read -> Columns.find(target.schema(), read).orElseThrow().name())
                .distinct()
                .sorted()
                .toList();
    // Over these columns alone, so that the name outlives changes to the others.
    StructType used = Columns.select(target.schema(), columns);
    String name = columns + new RowCompiler(session, used).condition(condition).fingerprint();
    return new OverwrittenPart(
        name, rejectedAt, rejects -> converted(rejects, columns).satisfy(condition));
  }

  private OverwrittenPart partitions(Set<String> ofRejects) {
    PartitionValues values = new PartitionValues(request.session(), target);
    Set<String> all = new TreeSet<>(values.namesOf(staged.files()));
    all.addAll(ofRejects);
    return new OverwrittenPart(
        target.layout().partitionBy().toString() + all,
        rejectedAt,
        rejects -> partitionColumns(rejects).satisfy(values.name().isin(all.toArray())));
  }

  /**
   * A value that is NULL, or that a rule has rejected, names no partition: the loads of all days
   * may have rejects with that same bad date.
   */
  private Set<String> partitionsOf(Dataset<Row> rejects) {
    ConvertedRows converted = partitionColumns(rejects.schema());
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
        .select(new PartitionValues(request.session(), target).name())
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

  private ConvertedRows partitionColumns(StructType rejects) {
    return converted(rejects, target.layout().partitionBy());
  }

  private ConvertedRows converted(StructType rejects, List<String> columns) {
    return new ConvertedRows(
        request.session(), target, request.spec().target().assignment(), rejects, columns);
  }
}
