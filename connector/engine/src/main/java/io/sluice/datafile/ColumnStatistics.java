package io.sluice.datafile;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import com.fasterxml.jackson.databind.node.FloatNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.sluice.format.delta.protocol.DeltaRules;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * The bounds and the count of one column's values. A bound that JSON cannot state exactly is left
 * out: Delta then reads the file, whereas a wrong bound would hide rows.
 */
final class ColumnStatistics {
  private static final DateTimeFormatter MILLISECONDS =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS", Locale.ROOT);
  private static final Map<DataType, Kind> KINDS =
      Map.of(
          DataTypes.ByteType,
          Kind.BYTE,
          DataTypes.ShortType,
          Kind.SHORT,
          DataTypes.IntegerType,
          Kind.INT,
          DataTypes.DateType,
          Kind.INT,
          DataTypes.LongType,
          Kind.LONG,
          DataTypes.TimestampType,
          Kind.LONG,
          DataTypes.TimestampNTZType,
          Kind.LONG,
          DataTypes.FloatType,
          Kind.FLOAT,
          DataTypes.DoubleType,
          Kind.DOUBLE,
          DataTypes.StringType,
          Kind.STRING);

  // One class with a switch: a subclass for each kind would make the call for each value virtual.
  private enum Kind {
    BYTE,
    SHORT,
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    DECIMAL,
    STRING,
    STRUCT,
    UNORDERED
  }

  private final int ordinal;
  private final String name;
  private final DataType type;
  private final Kind kind;
  private final ColumnStatistics[] fields;
  private long present;
  private long lowestWhole = Long.MAX_VALUE;
  private long highestWhole = Long.MIN_VALUE;
  private double lowestReal = Double.POSITIVE_INFINITY;
  private double highestReal = Double.NEGATIVE_INFINITY;
  private Decimal lowestDecimal = Decimal.apply(0);
  private Decimal highestDecimal = lowestDecimal;
  private UTF8String lowestText = UTF8String.EMPTY_UTF8;
  private UTF8String highestText = lowestText;

  ColumnStatistics(StatisticsPlan.Indexed column) {
    ordinal = column.ordinal();
    name = column.name();
    type = column.type();
    fields = column.fields().stream().map(ColumnStatistics::new).toArray(ColumnStatistics[]::new);
    if (type instanceof StructType) {
      kind = Kind.STRUCT;
    } else {
      kind = type instanceof DecimalType ? Kind.DECIMAL : KINDS.getOrDefault(type, Kind.UNORDERED);
    }
  }

  /** One value for each leaf that has it, nested as the columns are. */
  static Optional<JsonNode> gather(
      ColumnStatistics[] columns, Function<ColumnStatistics, Optional<JsonNode>> leaf) {
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    for (ColumnStatistics column : columns) {
      (column.kind == Kind.STRUCT ? gather(column.fields, leaf) : leaf.apply(column))
          .ifPresent(value -> json.set(column.name, value));
    }
    return json.isEmpty() ? Optional.empty() : Optional.of(json);
  }

  void add(InternalRow row) {
    if (row.isNullAt(ordinal)) {
      return;
    }
    present++;
    switch (kind) {
      case BYTE -> addWhole(row.getByte(ordinal));
      case SHORT -> addWhole(row.getShort(ordinal));
      case INT -> addWhole(row.getInt(ordinal));
      case LONG -> addWhole(row.getLong(ordinal));
      case FLOAT -> addReal(row.getFloat(ordinal));
      case DOUBLE -> addReal(row.getDouble(ordinal));
      case DECIMAL ->
          addDecimal(
              row.getDecimal(
                  ordinal, ((DecimalType) type).precision(), ((DecimalType) type).scale()));
      case STRING -> addText(row.getUTF8String(ordinal));
      case STRUCT -> addFields(row.getStruct(ordinal, ((StructType) type).size()));
      case UNORDERED -> {}
    }
  }

  /** Values that are not NULL. A field of a NULL struct is never seen, so it counts as NULL. */
  long present() {
    return present;
  }

  Optional<JsonNode> minimum(int prefixLength) {
    return bound(
        lowestWhole,
        lowestReal,
        lowestDecimal,
        lowestText,
        text -> DeltaRules.lowerBound(text, prefixLength));
  }

  Optional<JsonNode> maximum(int prefixLength) {
    return bound(
        highestWhole,
        highestReal,
        highestDecimal,
        highestText,
        text -> DeltaRules.upperBound(text, prefixLength));
  }

  private void addWhole(long value) {
    lowestWhole = Math.min(lowestWhole, value);
    highestWhole = Math.max(highestWhole, value);
  }

  /** Spark sorts NaN above every number, and Math.max keeps it. */
  private void addReal(double value) {
    if (value < lowestReal) {
      lowestReal = value;
    }
    highestReal = Math.max(highestReal, value);
  }

  private void addDecimal(Decimal value) {
    if (present == 1 || value.compare(lowestDecimal) < 0) {
      lowestDecimal = value.clone();
    }
    if (present == 1 || value.compare(highestDecimal) > 0) {
      highestDecimal = value.clone();
    }
  }

  /** The value points into a buffer that the next row reuses. */
  private void addText(UTF8String value) {
    if (present == 1 || value.binaryCompare(lowestText) < 0) {
      lowestText = value.copy();
    }
    if (value.binaryCompare(highestText) > 0) {
      highestText = value.copy();
    }
  }

  private void addFields(InternalRow struct) {
    for (ColumnStatistics field : fields) {
      field.add(struct);
    }
  }

  private Optional<JsonNode> bound(
      long whole,
      double real,
      Decimal decimal,
      UTF8String text,
      Function<String, @Nullable String> shorten) {
    if (present == 0) {
      return Optional.empty();
    }
    return switch (kind) {
      case BYTE, SHORT, INT, LONG ->
          type instanceof NumericType ? Optional.of(LongNode.valueOf(whole)) : moment(whole);
      case FLOAT ->
          Double.isFinite(real) ? Optional.of(FloatNode.valueOf((float) real)) : Optional.empty();
      case DOUBLE ->
          Double.isFinite(real) ? Optional.of(DoubleNode.valueOf(real)) : Optional.empty();
      case DECIMAL -> Optional.of(DecimalNode.valueOf(decimal.toJavaBigDecimal()));
      case STRING ->
          Optional.of(text)
              .filter(UTF8String::isValid)
              .map(UTF8String::toString)
              .map(shorten)
              .map(TextNode::valueOf);
      case STRUCT, UNORDERED -> Optional.empty();
    };
  }

  /** Timestamps are cut to milliseconds, as the protocol says; readers widen the maximum again. */
  private Optional<JsonNode> moment(long value) {
    boolean isDate = type.equals(DataTypes.DateType);
    LocalDateTime time =
        isDate
            ? LocalDate.ofEpochDay(value).atStartOfDay()
            : LocalDateTime.ofInstant(
                Instant.ofEpochMilli(Math.floorDiv(value, 1000)), ZoneOffset.UTC);
    // Outside these years readers disagree on the calendar or on how a year is written.
    if (time.getYear() < 1583 || time.getYear() > 9999) {
      return Optional.empty();
    }
    String zone = type.equals(DataTypes.TimestampType) ? "Z" : "";
    return Optional.of(
        TextNode.valueOf(
            isDate ? time.toLocalDate().toString() : MILLISECONDS.format(time) + zone));
  }
}
