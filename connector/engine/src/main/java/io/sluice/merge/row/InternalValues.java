package io.sluice.merge.row;

import io.sluice.catalyst.Columns;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.UserDefinedType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Operations on values in Spark's internal form, of any type that a table can store. */
public final class InternalValues {
  private InternalValues() {}

  /** A total order with NULL first. It takes maps and variants too, which Spark cannot sort. */
  @SuppressWarnings("unchecked")
  public static int compare(@Nullable Object left, @Nullable Object right, DataType type) {
    if (left == null || right == null) {
      return Boolean.compare(left != null, right != null);
    }
    if (left instanceof UTF8String text) {
      return text.binaryCompare((UTF8String) right);
    }
    if (type instanceof UserDefinedType<?> custom) {
      return compare(left, right, custom.sqlType());
    }
    if (type instanceof StructType struct) {
      return compareFields((InternalRow) left, (InternalRow) right, struct.fields());
    }
    if (type instanceof ArrayType array) {
      DataType element = array.elementType();
      return Arrays.compare(
          ((ArrayData) left).toObjectArray(element),
          ((ArrayData) right).toObjectArray(element),
          (one, other) -> compare(one, other, element));
    }
    if (type instanceof MapType map) {
      StructType entry = new StructType().add("key", map.keyType()).add("value", map.valueType());
      return Arrays.compare(
          entries((MapData) left, map, entry),
          entries((MapData) right, map, entry),
          (one, other) -> compare(one, other, entry));
    }
    if (left instanceof byte[] bytes) {
      return Arrays.compareUnsigned(bytes, (byte[]) right);
    }
    return left instanceof Comparable<?> comparable
        ? ((Comparable<Object>) comparable).compareTo(right)
        : left.toString().compareTo(right.toString());
  }

  /** The newer value, with its NULLs, also those in a struct's fields, filled from the older. */
  static @Nullable Object fill(@Nullable Object newer, @Nullable Object older, DataType type) {
    if (newer == null || older == null || !(type instanceof StructType struct)) {
      return newer == null ? older : newer;
    }
    StructField[] fields = struct.fields();
    Object[] filled = new Object[fields.length];
    Arrays.setAll(
        filled,
        index -> {
          DataType own = fields[index].dataType();
          return fill(
              get((InternalRow) newer, index, own), get((InternalRow) older, index, own), own);
        });
    return new GenericInternalRow(filled);
  }

  /** Whether the row has that field, and it is NULL. */
  static boolean isNullAt(InternalRow row, StructType type, List<String> path) {
    int ordinal = ordinalOf(type, path.get(0));
    if (ordinal < 0 || path.size() == 1) {
      return ordinal >= 0 && row.isNullAt(ordinal);
    }
    return type.fields()[ordinal].dataType() instanceof StructType struct
        && get(row, ordinal, struct) instanceof InternalRow inner
        && isNullAt(inner, struct, path.subList(1, path.size()));
  }

  /** The newer row with one field of the older, if both have it. */
  static InternalRow copyField(
      InternalRow newer, InternalRow older, StructType type, List<String> path) {
    int ordinal = ordinalOf(type, path.get(0));
    if (ordinal < 0) {
      return newer;
    }
    StructField[] fields = type.fields();
    Object[] values = new Object[fields.length];
    Arrays.setAll(values, index -> get(newer, index, fields[index].dataType()));
    Object earlier = get(older, ordinal, fields[ordinal].dataType());
    if (path.size() == 1) {
      values[ordinal] = earlier;
    } else if (values[ordinal] instanceof InternalRow own
        && earlier instanceof InternalRow other
        && fields[ordinal].dataType() instanceof StructType struct) {
      values[ordinal] = copyField(own, other, struct, path.subList(1, path.size()));
    }
    return new GenericInternalRow(values);
  }

  private static int ordinalOf(StructType type, String name) {
    return Columns.find(type, name).map(field -> type.fieldIndex(field.name())).orElse(-1);
  }

  public static @Nullable Object get(InternalRow row, int ordinal, DataType type) {
    return row.isNullAt(ordinal) ? null : row.get(ordinal, type);
  }

  private static int compareFields(InternalRow left, InternalRow right, StructField[] fields) {
    int order = 0;
    for (int index = 0; order == 0 && index < fields.length; index++) {
      DataType type = fields[index].dataType();
      order = compare(get(left, index, type), get(right, index, type), type);
    }
    return order;
  }

  /** Sorted, since the order of a map's entries means nothing. */
  private static Object[] entries(MapData map, MapType type, StructType entry) {
    Object[] keys = map.keyArray().toObjectArray(type.keyType());
    Object[] values = map.valueArray().toObjectArray(type.valueType());
    return IntStream.range(0, keys.length)
        .mapToObj(index -> new GenericInternalRow(new Object[] {keys[index], values[index]}))
        .sorted((left, right) -> compare(left, right, entry))
        .toArray();
  }
}
