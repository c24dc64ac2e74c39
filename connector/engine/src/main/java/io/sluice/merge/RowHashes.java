package io.sluice.merge;

import io.sluice.catalyst.InternalRows;
import io.sluice.merge.row.InternalValues;
import io.sluice.merge.row.RowLayout;
import io.sluice.merge.row.RowVersion;
import java.io.Serializable;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.UserDefinedType;
import org.jspecify.annotations.Nullable;

/**
 * A few keys whose rows the last merge changed, as a hash of each key and one of its rows. A
 * RESTORE that takes the rows back undoes these first, and an OPTIMIZE leaves them, so they tell
 * the two apart once the log has dropped both.
 *
 * <p>The hashes are stored. They cover the columns of their manifest's schema, and outlast added,
 * renamed and widened ones.
 */
final class RowHashes implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final int MOST = 16;
  private static final long NO_ROWS = 0;

  private final RowLayout layout;
  private final Set<Long> earlier;
  private final Map<Long, Long> withRows = new TreeMap<>();
  private final Map<Long, Long> deleted = new TreeMap<>();

  /** For one task, which also notes each earlier witness that it deletes. */
  RowHashes(RowLayout layout, Set<Long> earlier) {
    this.layout = layout;
    this.earlier = earlier;
  }

  /** The key is any row in the layout. */
  void changed(InternalRow key, List<RowVersion> rows) {
    if (withRows.size() == MOST) {
      return;
    }
    long hash = hashOfKey(layout, key);
    if (!rows.isEmpty()) {
      withRows.put(hash, rows.stream().mapToLong(row -> hashOf(layout, row)).sum());
    } else if (deleted.size() < MOST || earlier.contains(hash)) {
      deleted.put(hash, NO_ROWS);
    }
  }

  /** Deleted keys were also absent before they came, so alone they do not replace the others. */
  static Map<Long, Long> after(Map<Long, Long> earlier, List<RowHashes> tasks) {
    Map<Long, Long> withRows = new TreeMap<>();
    Map<Long, Long> deleted = new TreeMap<>();
    for (RowHashes task : tasks) {
      withRows.putAll(task.withRows);
      deleted.putAll(task.deleted);
    }
    if (withRows.isEmpty() && deleted.isEmpty()) {
      return earlier;
    }
    if (withRows.isEmpty()) {
      withRows.putAll(earlier);
      withRows.values().removeIf(rows -> rows == NO_ROWS);
      withRows.keySet().removeAll(deleted.keySet());
    }
    Map<Long, Long> next = new TreeMap<>();
    for (Map<Long, Long> some : List.of(withRows, deleted)) {
      some.entrySet().stream().limit(MOST).forEach(own -> next.put(own.getKey(), own.getValue()));
    }
    return next;
  }

  /** Whether {@link #after} takes nothing from the earlier hashes. */
  boolean replacesEarlier() {
    return !withRows.isEmpty();
  }

  /** The hashes that the same keys have in the table. Reads all of a writer's rows. */
  static Map<Long, Long> read(Map<Long, Long> witnesses, RowLayout layout, OwnedFiles files) {
    Set<Long> keys = Set.copyOf(witnesses.keySet());
    InternalRows.Task<HashMap<Long, Long>> search =
        rows -> {
          HashMap<Long, Long> sums = new HashMap<>();
          rows.forEachRemaining(
              row -> {
                long key = hashOfKey(layout, row);
                if (keys.contains(key)) {
                  sums.merge(key, hashOf(layout, layout.version(row)), Long::sum);
                }
              });
          return sums;
        };
    Map<Long, Long> found = new TreeMap<>();
    keys.forEach(key -> found.put(key, NO_ROWS));
    for (Dataset<Row> rows : files.versions(layout)) {
      for (Map<Long, Long> sums : InternalRows.run(rows, search)) {
        sums.forEach((key, sum) -> found.merge(key, sum, Long::sum));
      }
    }
    return found;
  }

  /** Flows may list the keys in any order. */
  private static long hashOfKey(RowLayout layout, InternalRow row) {
    return hash(row, layout.keys());
  }

  private static long hashOf(RowLayout layout, RowVersion row) {
    DataType type = layout.sequenceType();
    return mix(
        mix(mix(hash(row.start(), type)) + hash(row.end(), type))
            + hash(row.values(), layout.values()));
  }

  /** A struct's is the sum of its fields', so that their names, order and NULLs do not count. */
  private static long hash(@Nullable Object value, DataType type) {
    if (value == null) {
      return 0;
    }
    if (type instanceof UserDefinedType<?> custom) {
      return hash(value, custom.sqlType());
    }
    long hash = 0;
    if (type instanceof StructType struct) {
      for (int index = 0; index < struct.size(); index++) {
        DataType own = struct.fields()[index].dataType();
        hash += hash(InternalValues.get((InternalRow) value, index, own), own);
      }
    } else if (type instanceof ArrayType array) {
      for (Object element : ((ArrayData) value).toObjectArray(array.elementType())) {
        hash = mix(hash) + hash(element, array.elementType());
      }
    } else if (type instanceof MapType map) {
      Object[] keys = ((MapData) value).keyArray().toObjectArray(map.keyType());
      Object[] values = ((MapData) value).valueArray().toObjectArray(map.valueType());
      for (int index = 0; index < keys.length; index++) {
        hash += mix(mix(hash(keys[index], map.keyType())) + hash(values[index], map.valueType()));
      }
    } else {
      for (char letter : textOf(value).toCharArray()) {
        hash = mix(hash + letter);
      }
    }
    return mix(hash);
  }

  /** Equal numbers have one text, whatever their types. */
  private static String textOf(Object value) {
    if (value instanceof Decimal decimal) {
      return decimal.toJavaBigDecimal().stripTrailingZeros().toPlainString();
    }
    if ((value instanceof Double || value instanceof Float)
        && Double.isFinite(((Number) value).doubleValue())) {
      return new BigDecimal(((Number) value).doubleValue()).toPlainString();
    }
    return value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value.toString();
  }

  private static long mix(long value) {
    long mixed = (value + 1) * 0x9E3779B97F4A7C15L;
    return mixed ^ (mixed >>> 29);
  }
}
