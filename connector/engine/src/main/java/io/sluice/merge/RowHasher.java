package io.sluice.merge;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.InternalRows;
import io.sluice.format.delta.action.LiveFile;
import io.sluice.format.delta.table.RowSet;
import io.sluice.format.delta.table.TableRows;
import io.sluice.merge.row.InternalValues;
import io.sluice.merge.row.RowLayout;
import io.sluice.merge.row.RowVersion;
import io.sluice.merge.state.Manifest;
import io.sluice.merge.state.RowDigest;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.UserDefinedType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Sums rows into a {@link RowDigest}. The hashes are stored, so they must never change. */
public final class RowHasher {
  private final RowLayout layout;
  private final List<Integer> keyOrder;
  private final long[] sums;
  private long rows;

  RowHasher(RowLayout layout, List<Integer> keyOrder) {
    this.layout = layout;
    this.keyOrder = keyOrder;
    this.sums = new long[layout.values().size()];
  }

  /** The table's, since flows may list the keys in any order. */
  static List<Integer> keyOrder(RowLayout layout, TableRows table) {
    String[] keys = layout.keys().fieldNames();
    return IntStream.range(0, keys.length)
        .boxed()
        .sorted(Comparator.comparing(key -> table.table().schema().fieldIndex(keys[key])))
        .toList();
  }

  /** Reads all of a writer's rows. Of computed columns it takes those of an earlier digest. */
  public static RowDigest read(
      TableRows table,
      RowSet owned,
      List<LiveFile> files,
      Manifest.Settings settings,
      RowDigest earlier) {
    Set<String> supplied = earlier.columns().keySet();
    List<String> interval = settings.interval();
    List<StructField> keys = settings.keys().stream().map(table::column).toList();
    List<StructField> values =
        Arrays.stream(table.table().schema().fields())
            .filter(column -> !column.dataType().equals(DataTypes.NullType))
            .filter(column -> !keys.contains(column) && !interval.contains(nameOf(column)))
            .filter(column -> !Columns.isComputed(column) || supplied.contains(nameOf(column)))
            .toList();
    RowLayout layout =
        new RowLayout(
            Columns.schemaOf(keys),
            interval.isEmpty() ? DataTypes.LongType : table.column(interval.get(0)).dataType(),
            Columns.schemaOf(values));
    List<Integer> keyOrder = keyOrder(layout, table);
    InternalRows.Task<RowDigest> task =
        rows -> {
          RowHasher hasher = new RowHasher(layout, keyOrder);
          rows.forEachRemaining(row -> hasher.add(row, layout.version(row), 1));
          return hasher.digest();
        };
    return OwnedFiles.versions(table, owned, files, layout, interval).stream()
        .flatMap(rows -> InternalRows.run(rows, task).stream())
        .reduce(new RowHasher(layout, keyOrder).digest(), RowDigest::plus);
  }

  static String nameOf(StructField column) {
    return column.name().toLowerCase(Locale.ROOT);
  }

  /** The key is any row in the layout. A sign of -1 takes the row away. */
  void add(InternalRow key, RowVersion row, int sign) {
    long identity = hash(row.start(), layout.sequenceType(), 0);
    for (int ordinal : keyOrder) {
      identity = XXH64.hashLong(hash(key, ordinal, layout.keys(), 0), identity);
    }
    rows += sign * (identity + hash(row.end(), layout.sequenceType(), identity));
    for (int ordinal = 0; ordinal < sums.length; ordinal++) {
      sums[ordinal] += sign * hash(row.values(), ordinal, layout.values(), identity);
    }
  }

  RowDigest digest() {
    Map<String, Long> columns = new TreeMap<>();
    for (int ordinal = 0; ordinal < sums.length; ordinal++) {
      columns.put(nameOf(layout.values().fields()[ordinal]), sums[ordinal]);
    }
    return new RowDigest(rows, columns);
  }

  private static long hash(InternalRow row, int ordinal, StructType fields, long seed) {
    DataType type = fields.fields()[ordinal].dataType();
    return hash(InternalValues.get(row, ordinal, type), type, seed);
  }

  /** It outlasts a wider type of number, and a struct's renamed and appended fields. */
  private static long hash(@Nullable Object value, DataType type, long seed) {
    if (value == null) {
      return 0;
    }
    if (type instanceof UserDefinedType<?> custom) {
      return hash(value, custom.sqlType(), seed);
    }
    long hash = 0;
    if (type instanceof StructType struct) {
      for (int index = 0; index < struct.size(); index++) {
        hash += hash((InternalRow) value, index, struct, XXH64.hashLong(index, 0));
      }
    } else if (type instanceof ArrayType array) {
      for (Object element : ((ArrayData) value).toObjectArray(array.elementType())) {
        hash = XXH64.hashLong(hash(element, array.elementType(), 0), hash);
      }
    } else if (type instanceof MapType map) {
      Object[] keys = ((MapData) value).keyArray().toObjectArray(map.keyType());
      Object[] values = ((MapData) value).valueArray().toObjectArray(map.valueType());
      for (int index = 0; index < keys.length; index++) {
        hash += hash(keys[index], map.keyType(), hash(values[index], map.valueType(), 0));
      }
    } else {
      hash = bitsOf(value);
    }
    return XXH64.hashLong(hash, seed);
  }

  private static long bitsOf(Object value) {
    if (value instanceof Decimal decimal) {
      BigDecimal exact = decimal.toJavaBigDecimal().stripTrailingZeros();
      boolean isLong = exact.scale() <= 0 && exact.toBigInteger().bitLength() < Long.SIZE;
      return isLong ? exact.longValue() : bitsOf(exact.toString());
    }
    if (value instanceof Number number) {
      double real = number.doubleValue();
      boolean isLong = value instanceof Long || real == (int) real;
      return isLong ? number.longValue() : Double.doubleToLongBits(real);
    }
    if (value instanceof UTF8String text) {
      return XXH64.hashUTF8String(text, 0);
    }
    return bitsOf(
        value instanceof byte[] bytes
            ? UTF8String.fromBytes(bytes)
            : UTF8String.fromString(value.toString()));
  }
}
