package io.sluice.merge.row;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.InternalRows;
import io.sluice.stored.Json;
import java.util.Arrays;
import java.util.HexFormat;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * A sequence as text that outlasts a widening of its type: Spark's own in UTC, hexadecimal for
 * binary, and a JSON list for a struct.
 */
public final class SequenceText {

  private SequenceText() {}

  public static String write(Object value, DataType type) {
    if (type instanceof StructType struct) {
      ArrayNode parts = Json.array();
      for (int index = 0; index < struct.size(); index++) {
        DataType own = struct.fields()[index].dataType();
        Object part = InternalValues.get((InternalRow) value, index, own);
        parts.add(part == null ? null : write(part, own));
      }
      return parts.toString();
    }
    return value instanceof byte[] bytes
        ? HexFormat.of().formatHex(bytes)
        : InternalRows.text(value, type);
  }

  public static Object read(String text, DataType type) {
    return read(text, type, "UTC");
  }

  /** Throws if the text is no value of the type. */
  public static Object read(String text, DataType type, String timeZone) {
    if (!(type instanceof StructType struct)) {
      return type.equals(DataTypes.BinaryType)
          ? HexFormat.of().parseHex(text)
          : Expressions.valueOf(text, type, timeZone);
    }
    JsonNode parts;
    try {
      parts = Json.read(text);
    } catch (JsonProcessingException malformed) {
      throw new IllegalArgumentException("it is not a JSON list", malformed);
    }
    if (!parts.isArray() || parts.size() != struct.size()) {
      throw new IllegalArgumentException(
          "it is not a JSON list of %d values".formatted(struct.size()));
    }
    Object[] values = new Object[struct.size()];
    Arrays.setAll(
        values,
        index ->
            parts.get(index).isNull()
                ? null
                : read(parts.get(index).asText(), struct.fields()[index].dataType(), timeZone));
    return new GenericInternalRow(values);
  }
}
