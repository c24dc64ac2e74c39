package io.sluice.run.source;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.pipeline.InlineData;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.commons.lang3.BooleanUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Gives inline values their columns' types, and refuses one that would change. It runs no job. */
public record InlineRows(ZoneId zone) {
  public static Dataset<Row> read(SparkSession session, InlineData data, StructType schema) {
    InlineRows values =
        new InlineRows(
            ZoneId.of(session.conf().get("spark.sql.session.timeZone"), ZoneId.SHORT_IDS));
    return session.createDataFrame(
        data.rows().stream().map(row -> values.row(row, schema)).toList(), schema);
  }

  private Row row(InlineData.Struct row, StructType schema) {
    List<String> names = List.of(schema.fieldNames());
    Map<String, Optional<InlineData.Value>> fields = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (Map.Entry<String, Optional<InlineData.Value>> field : row.fields().entrySet()) {
      String name = field.getKey();
      if (names.stream().noneMatch(name::equalsIgnoreCase)) {
        throw refuse(
            row,
            "the schema has no column '%s'".formatted(name),
            "It has %s.".formatted(String.join(", ", names)));
      }
      if (fields.put(name, field.getValue()) != null) {
        throw refuse(row, "'%s' is set twice".formatted(name), "Set it once: names ignore case.");
      }
    }
    List<@Nullable Object> values = new ArrayList<>();
    for (StructField field : schema.fields()) {
      Optional<InlineData.Value> value = fields.getOrDefault(field.name(), Optional.empty());
      values.add(orNull(value, field.name(), field.dataType()));
    }
    return RowFactory.create(values.toArray());
  }

  private @Nullable Object orNull(Optional<InlineData.Value> value, String column, DataType type) {
    return value.map(given -> convert(given, column, type)).orElse(null);
  }

  private Object convert(InlineData.Value value, String column, DataType type) {
    if (value instanceof InlineData.Struct struct && type instanceof StructType schema) {
      return row(struct, schema);
    }
    if (value instanceof InlineData.Struct struct && type instanceof MapType map) {
      Map<Object, @Nullable Object> entries = new LinkedHashMap<>();
      for (Map.Entry<String, Optional<InlineData.Value>> item : struct.fields().entrySet()) {
        InlineData.Scalar key = new InlineData.Scalar(item.getKey(), struct.location());
        entries.put(
            convert(key, column, map.keyType()), orNull(item.getValue(), column, map.valueType()));
      }
      return entries;
    }
    if (value instanceof InlineData.Items list && type instanceof ArrayType array) {
      return list.items().stream().map(item -> orNull(item, column, array.elementType())).toArray();
    }
    String remedy =
        "Correct it, or declare the column as STRING in the schema and cast it in selects.";
    if (!(value instanceof InlineData.Scalar scalar)) {
      throw refuse(
          value,
          "'%s' is a list or map, which does not fit %s".formatted(column, type.sql()),
          "Correct it, or the schema.");
    }
    try {
      return scalar(scalar.text(), type);
    } catch (IllegalArgumentException | ArithmeticException | DateTimeException unfit) {
      throw refuse(
          value,
          "'%s' is '%s', which does not fit %s".formatted(column, scalar.text(), type.sql()),
          remedy);
    }
  }

  private Object scalar(String text, DataType type) {
    if (type instanceof DecimalType decimal) {
      BigDecimal number = new BigDecimal(text).setScale(decimal.scale(), RoundingMode.UNNECESSARY);
      if (number.precision() > decimal.precision()) {
        throw new ArithmeticException();
      }
      return number;
    }
    if (type instanceof StringType) {
      return text;
    }
    return switch (type.typeName()) {
      case "byte" -> new BigDecimal(text).byteValueExact();
      case "short" -> new BigDecimal(text).shortValueExact();
      case "integer" -> new BigDecimal(text).intValueExact();
      case "long" -> new BigDecimal(text).longValueExact();
      case "float" -> Float.valueOf(text);
      case "double" -> Double.valueOf(text);
      case "boolean" -> BooleanUtils.toBoolean(text.toLowerCase(Locale.ROOT), "true", "false");
      case "binary" -> text.getBytes(StandardCharsets.UTF_8);
      case "date" -> LocalDate.parse(text);
      case "timestamp_ntz" -> LocalDateTime.parse(withTime(text));
      case "timestamp" -> instant(withTime(text));
      default -> throw new IllegalArgumentException();
    };
  }

  private Instant instant(String text) {
    return text.matches(".*T.*[-+Z].*")
        ? OffsetDateTime.parse(text).toInstant()
        : LocalDateTime.parse(text).atZone(zone).toInstant();
  }

  private static String withTime(String text) {
    return text.contains(":") ? text.replace(' ', 'T') : text + "T00:00";
  }

  private static PipelineException refuse(InlineData.Value value, String problem, String remedy) {
    return new PipelineException(
        ErrorCode.VALUE_INVALID,
        "In the data at %s, %s.".formatted(value.location(), problem),
        remedy);
  }
}
