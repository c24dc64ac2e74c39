package io.sluice.run;

import io.sluice.bridge.Expressions;
import io.sluice.bridge.FileSchemas;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.error.Suggestions;
import io.sluice.spec.Fixture;
import io.sluice.spec.InlineData;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.AnsiIntervalType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VariantType;

/** Gives a fixture's rows their columns' types. */
final class FixtureValues {
  private static final Pattern PLACE = Pattern.compile("(?s)In the data at .*?:\\d+, (.*)\\.");

  private FixtureValues() {}

  /** A column that a row leaves out is NULL. The remedy is for a value that does not fit. */
  static Dataset<Row> frame(
      SparkSession session, List<InlineData.Struct> rows, StructType schema, String remedy) {
    StructField[] fields = FileSchemas.readable(schema).fields();
    StructType written = new StructType();
    List<Column> columns = new ArrayList<>();
    for (StructField field : fields) {
      DataType type = field.dataType();
      Column column = Expressions.column(field.name());
      boolean isText = type instanceof VariantType || type instanceof AnsiIntervalType;
      written =
          written.add(
              field.name(), isText || type instanceof NullType ? DataTypes.StringType : type);
      columns.add(
          isText
              ? (type instanceof VariantType ? functions.parse_json(column) : column.cast(type))
                  .as(field.name())
              : column);
    }
    try {
      return read(session, rows, written).select(columns.toArray(Column[]::new));
    } catch (PipelineException unfit) {
      throw mistake(session, rows, written, remedy).orElseThrow(() -> unfit);
    }
  }

  static StructType schema(Fixture.Text text) {
    try {
      return FileSources.parseSchema(text.value());
    } catch (Exception malformed) { // Spark throws checked exceptions without declaring them.
      throw new FixtureMistake(
          text.location(),
          ErrorCode.SCHEMA_INVALID,
          "the schema cannot be read: " + Refusals.reason(malformed),
          "Write it as in 'id INT, price DECIMAL(8, 2)'.");
    }
  }

  /**
   * The schema's field for each column that the rows name. The owner completes "... has no column".
   */
  static List<StructField> fieldsOf(
      Fixture.Rows rows, StructType schema, String owner, String remedy) {
    List<StructField> fields = new ArrayList<>();
    for (String column : rows.columns()) {
      Optional<StructField> field = FileSchemas.find(schema, column);
      if (field.isEmpty()) {
        List<String> names = List.of(schema.fieldNames());
        throw new FixtureMistake(
            rows.values().stream()
                .filter(row -> row.fields().containsKey(column))
                .findFirst()
                .map(InlineData.Struct::location)
                .orElse(rows.location()),
            ErrorCode.SCHEMA_MISMATCH,
            "%s has no column '%s'".formatted(owner, column),
            Suggestions.nearest(column, names).map("Did you mean '%s'? "::formatted).orElse("")
                + "It has %s.".formatted(String.join(", ", names))
                + remedy);
      }
      fields.add(field.get());
    }
    return fields;
  }

  private static Dataset<Row> read(
      SparkSession session, List<InlineData.Struct> rows, StructType schema) {
    return InlineRows.read(session, new InlineData(rows, schema.json()), schema);
  }

  private static Optional<FixtureMistake> mistake(
      SparkSession session, List<InlineData.Struct> rows, StructType schema, String remedy) {
    for (InlineData.Struct row : rows) {
      try {
        read(session, List.of(row), schema);
      } catch (PipelineException unfit) {
        return Optional.of(
            new FixtureMistake(
                row.location(),
                unfit.code(),
                PLACE.matcher(unfit.problem()).replaceFirst("$1"),
                remedy));
      }
    }
    return Optional.empty();
  }
}
