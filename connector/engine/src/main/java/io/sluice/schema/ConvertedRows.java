package io.sluice.schema;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Conversions;
import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.GuardedCondition;
import io.sluice.catalyst.Plans;
import io.sluice.catalyst.RowCompiler;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.name.Names;
import io.sluice.spec.TargetSpec.StoreAssignment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Shows rejected rows as their target would have stored them: in its types, with its defaults and
 * generated columns. Only the columns that are asked for are converted.
 */
public final class ConvertedRows {
  private final SparkSession session;
  private final TableDefinition target;
  private final StoreAssignment assignment;
  private final StructType input;
  private final List<List<Column>> stages;

  /**
   * Plans the conversion.
   *
   * @param rejects the columns that the rows have
   * @param wanted names of the target's columns
   */
  public ConvertedRows(
      SparkSession session,
      TableDefinition target,
      StoreAssignment assignment,
      StructType rejects,
      List<String> wanted) {
    this.session = session;
    this.target = target;
    this.assignment = assignment;
    List<StructField> needed = withInputsOfGenerated(wanted);
    this.input =
        Columns.schemaOf(
            needed.stream()
                .flatMap(field -> sourcesOf(field, rejects).stream())
                .distinct()
                .toList());
    this.stages =
        List.of(
            needed.stream().map(field -> stored(field).as(field.name())).toList(),
            wanted.stream().map(name -> completed(target.schema().apply(name))).toList());
  }

  /** The rejects' columns that are read. */
  public List<String> columnsRead() {
    return List.of(input.fieldNames());
  }

  /**
   * True for the rejects on which the condition is TRUE. A value that the target could not store,
   * or a data error in the condition, makes it false.
   */
  public Column satisfy(Column condition) {
    List<List<Column>> all = new ArrayList<>(stages);
    all.add(List.of(condition));
    return GuardedCondition.passes(input, new RowCompiler(session, input).projection(all));
  }

  /** The wanted columns of those rejects that satisfy the condition. */
  public Dataset<Row> select(Dataset<Row> rejects, Column condition) {
    return Plans.select(rejects.where(satisfy(condition)), stages);
  }

  private List<StructField> withInputsOfGenerated(List<String> wanted) {
    Set<String> names = new LinkedHashSet<>(wanted);
    for (String name : wanted) {
      StructField field = target.schema().apply(name);
      if (Columns.isGenerated(field)) {
        Column generation = RowShape.computed(session, field, Columns.GENERATION);
        for (String read :
            new RowCompiler(session, target.schema()).columnsOf(generation.isNull())) {
          names.add(Columns.find(target.schema(), read).orElseThrow().name());
        }
      }
    }
    return names.stream().map(target.schema()::apply).toList();
  }

  /** The column of the same name, and those for values of other types, such as qty_as_string. */
  private static List<StructField> sourcesOf(StructField field, StructType rejects) {
    return Arrays.stream(rejects.fields())
        .filter(
            source ->
                field
                    .name()
                    .equalsIgnoreCase(
                        source.metadata().contains(Names.MISFITS_OF)
                            ? source.metadata().getString(Names.MISFITS_OF)
                            : source.name()))
        .toList();
  }

  private Column stored(StructField field) {
    List<StructField> sources = sourcesOf(field, input);
    if (!sources.isEmpty()) {
      return functions.coalesce(
          sources.stream().map(source -> converted(source, field)).toArray(Column[]::new));
    }
    return RowShape.defaultOf(session, field);
  }

  private Column converted(StructField source, StructField field) {
    Column value = Expressions.column(source.name());
    Column converted =
        Conversions.convert(value, source.dataType(), field.dataType(), field.name(), assignment);
    try {
      if (!Columns.sameShape(source.dataType(), field.dataType())) {
        new RowCompiler(session, input).projection(List.of(List.of(converted)));
      }
      return converted;
    } catch (IllegalArgumentException noSuchCast) {
      return functions
          .when(value.isNull(), Conversions.nullOf(field.dataType()))
          .otherwise(functions.raise_error(functions.lit("the value has another type")));
    }
  }

  private Column completed(StructField field) {
    Column value = Expressions.column(field.name());
    if (Columns.isGenerated(field)) {
      value = functions.coalesce(value, RowShape.computed(session, field, Columns.GENERATION));
    }
    return RowShape.named(value, field, target);
  }
}
