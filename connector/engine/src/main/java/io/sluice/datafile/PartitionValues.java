package io.sluice.datafile;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.RowCompiler;
import io.sluice.catalyst.Sessions;
import io.sluice.format.delta.protocol.DeltaRules;
import io.sluice.format.delta.protocol.TableDefinition;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;

/** Reads the log's partition values as typed values: other writers spell them in other ways. */
public final class PartitionValues {
  private final SparkSession session;
  private final TableDefinition table;
  private final List<StructField> columns;
  private final String timeZone;

  public PartitionValues(SparkSession session, TableDefinition table) {
    this.session = session;
    this.table = table;
    this.columns =
        table.layout().partitionBy().stream()
            .map(name -> Columns.find(table.schema(), name).orElseThrow())
            .toList();
    this.timeZone = Sessions.timeZone(session);
  }

  /** Empty if the condition needs more than the partition columns. */
  public Optional<Predicate<InternalRow>> compile(Column condition) {
    // Asked of the whole schema: where a column such as `user` is missing, Spark finds a function.
    boolean decidable =
        table
            .layout()
            .partitionBy()
            .containsAll(new RowCompiler(session, table.schema()).columnsOf(condition));
    return decidable
        ? Optional.of(
            new RowCompiler(session, Columns.schemaOf(columns))
                .condition(condition)
                .openCondition(0))
        : Optional.empty();
  }

  public InternalRow row(Map<String, String> values) {
    return new GenericInternalRow(
        columns.stream().map(column -> value(values, column).orElse(null)).toArray());
  }

  /** Equal for equal values, however they were spelt. */
  public List<Optional<String>> key(Map<String, String> values) {
    return columns.stream()
        .map(
            column ->
                value(values, column)
                    .map(value -> DeltaRules.partitionText(value, column.dataType())))
        .toList();
  }

  public Column condition(Map<String, String> values) {
    return columns.stream()
        .map(
            column ->
                Expressions.column(column.name())
                    .eqNullSafe(
                        Expressions.literal(value(values, column).orElse(null), column.dataType())))
        .reduce(Column::and)
        .orElseThrow();
  }

  /** Names a row's partition by one text, so that sets of partitions are cheap to compare. */
  public Column name() {
    Stream<Column> texts =
        columns.stream()
            .map(column -> Expressions.column(column.name()).cast(DataTypes.StringType));
    return functions.to_json(functions.array(texts.toArray(Column[]::new)));
  }

  /** Those of the partitions that new files fill. */
  public Set<String> namesOf(List<NewFile> files) {
    RowCompiler compiler = new RowCompiler(session, Columns.schemaOf(columns));
    UnaryOperator<InternalRow> name =
        compiler.projection(List.of(List.of(name()))).openProjection(0);
    return files.stream()
        .map(file -> name.apply(row(file.partitionValues())).getString(0))
        .collect(Collectors.toSet());
  }

  private Optional<Object> value(Map<String, String> values, StructField column) {
    return Optional.ofNullable(values.get(table.physicalName(column)))
        .filter(text -> !text.isEmpty())
        .map(text -> Expressions.valueOf(text, column.dataType(), timeZone));
  }
}
