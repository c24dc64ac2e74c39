package io.sluice.ingest.read;

import io.sluice.ingest.scan.HiddenColumns;
import io.sluice.name.ColumnNames;
import io.sluice.name.Names;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Renames the columns and nested fields that a Delta table would refuse. */
public final class StorableNames {
  private StorableNames() {}

  /** A column's name as saved can still be selected, though {@code *} leaves it out. */
  public static Dataset<Row> apply(
      Dataset<Row> rows, Set<String> keptNames, Consumer<String> notices) {
    Set<String> changes = new LinkedHashSet<>();
    Map<String, String> names = renamed(rows.schema(), keptNames, changes);
    List<Column> columns = new ArrayList<>();
    for (StructField field : rows.schema().fields()) {
      Column column = functions.col(Names.quoted(field.name()));
      DataType type = storable(field.dataType(), changes);
      String name = Objects.requireNonNull(names.get(field.name()));
      boolean keepsType = type.equals(field.dataType());
      columns.add(
          keepsType && name.equals(field.name())
              ? column
              : (keepsType ? column : column.cast(type)).alias(name));
    }
    if (changes.isEmpty()) {
      return rows;
    }
    notices.accept("Renamed for Delta: %s.".formatted(String.join(", ", changes)));
    return HiddenColumns.select(rows, columns);
  }

  private static Map<String, String> renamed(
      StructType type, Set<String> keptNames, Set<String> changes) {
    Set<String> taken = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    taken.addAll(List.of(type.fieldNames()));
    Map<String, String> names = new HashMap<>();
    for (String saved : type.fieldNames()) {
      String name =
          keptNames.stream().anyMatch(saved::equalsIgnoreCase)
              ? saved
              : ColumnNames.storable(saved);
      if (!name.equals(saved)) {
        for (int copy = 2; !taken.add(name); copy++) {
          name = ColumnNames.storable(saved) + "_" + copy;
        }
        changes.add("'%s' to %s".formatted(saved, name));
      }
      names.put(saved, name);
    }
    return names;
  }

  private static DataType storable(DataType type, Set<String> changes) {
    if (type instanceof StructType struct) {
      Map<String, String> names = renamed(struct, Set.of(), changes);
      StructType stored = new StructType();
      for (StructField field : struct.fields()) {
        DataType inner = storable(field.dataType(), changes);
        stored = stored.add(names.get(field.name()), inner, field.nullable(), field.metadata());
      }
      return stored;
    }
    if (type instanceof ArrayType array) {
      return new ArrayType(storable(array.elementType(), changes), array.containsNull());
    }
    return type instanceof MapType map
        ? new MapType(
            storable(map.keyType(), changes),
            storable(map.valueType(), changes),
            map.valueContainsNull())
        : type;
  }
}
