package io.sluice.statement;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.interop.Scala;
import io.sluice.write.TableUpkeep;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Gives an INSERT's query the table's names, and leaves its types for after the rules.
 *
 * @param visible the columns that positions refer to
 * @param stored the same with Delta's metadata, and with the writer column
 */
record InsertedColumns(
    SparkSession session, Refusals refusals, StructType visible, StructType stored) {

  Dataset<Row> byPosition(Dataset<Row> query) {
    if (query.columns().length != visible.size()) {
      throw refusals.of(
          ErrorCode.SCHEMA_MISMATCH,
          "the query has %d columns, but the table has %d (%s)"
              .formatted(
                  query.columns().length, visible.size(), String.join(", ", visible.fieldNames())),
          "Select one for each, or list the columns after the table's name.");
    }
    Dataset<Row> named = query.toDF(visible.fieldNames());
    List<Column> columns = new ArrayList<>();
    for (StructField field : named.schema().fields()) {
      DataType renamed = withNamesOf(field.dataType(), visible.apply(field.name()).dataType());
      Column value = Expressions.column(field.name());
      columns.add(renamed.equals(field.dataType()) ? value : value.cast(renamed).as(field.name()));
    }
    return named.select(columns.toArray(Column[]::new));
  }

  /** With the default of each column that is left out, since a rule may read it. */
  Dataset<Row> completed(Dataset<Row> rows) {
    Dataset<Row> all = rows;
    for (StructField field : visible.fields()) {
      if (Columns.find(rows.schema(), field.name()).isEmpty()
          && Columns.find(stored, field.name()).filter(TableUpkeep::isFilledIn).isEmpty()) {
        Column value =
            Scala.optional(field.getCurrentDefaultValue())
                .map(sql -> Expressions.parse(session, sql))
                .orElse(functions.lit(null));
        all = all.withColumn(field.name(), value.cast(field.dataType().asNullable()));
      }
    }
    return all;
  }

  /**
   * Fields match by name; those of a struct that has other names, as {@code struct(1, 2)} has, by
   * position.
   */
  private static DataType withNamesOf(DataType given, DataType table) {
    if (given instanceof ArrayType array && table instanceof ArrayType own) {
      return new ArrayType(
          withNamesOf(array.elementType(), own.elementType()), array.containsNull());
    }
    if (given instanceof MapType map && table instanceof MapType own) {
      return new MapType(
          withNamesOf(map.keyType(), own.keyType()),
          withNamesOf(map.valueType(), own.valueType()),
          map.valueContainsNull());
    }
    if (!(given instanceof StructType struct && table instanceof StructType own)) {
      return given;
    }
    boolean byPosition =
        struct.size() == own.size()
            && Arrays.stream(struct.fieldNames())
                .anyMatch(name -> Columns.find(own, name).isEmpty());
    StructField[] fields = struct.fields().clone();
    for (int index = 0; index < fields.length; index++) {
      StructField field = fields[index];
      StructField target =
          byPosition ? own.fields()[index] : Columns.find(own, field.name()).orElse(field);
      fields[index] =
          new StructField(
              target.name(),
              withNamesOf(field.dataType(), target.dataType()),
              field.nullable(),
              field.metadata());
    }
    return new StructType(fields);
  }
}
