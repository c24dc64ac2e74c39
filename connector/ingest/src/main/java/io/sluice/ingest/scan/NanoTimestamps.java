package io.sluice.ingest.scan;

import io.sluice.catalyst.Columns;
import io.sluice.ingest.schema.FileSchemas;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.Type;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Parquet's timestamps in nanoseconds, which pandas writes. Spark has no type for them, but reads
 * them as BIGINT, and they are then cut off at microseconds.
 */
final class NanoTimestamps {
  private NanoTimestamps() {}

  /** The column with plain numbers in their place. */
  static Type asNumbers(Type column) {
    return replaced(column, nanos -> null);
  }

  static Type asMicros(Type column) {
    return replaced(
        column,
        nanos -> LogicalTypeAnnotation.timestampType(nanos.isAdjustedToUTC(), TimeUnit.MICROS));
  }

  private static Type replaced(
      Type column,
      Function<TimestampLogicalTypeAnnotation, @Nullable LogicalTypeAnnotation> change) {
    if (column instanceof GroupType group) {
      return group.withNewFields(
          group.getFields().stream().map(field -> replaced(field, change)).toList());
    }
    return column.getLogicalTypeAnnotation() instanceof TimestampLogicalTypeAnnotation time
            && time.getUnit() == TimeUnit.NANOS
        ? column.asPrimitiveType().withLogicalTypeAnnotation(change.apply(time))
        : column;
  }

  /** The file's own type, except that a BIGINT that is asked for keeps all the nanoseconds. */
  static DataType delivered(DataType stored, DataType own, DataType wanted) {
    if (stored.equals(own)) {
      return own;
    }
    if (own instanceof StructType struct && wanted instanceof StructType other) {
      List<StructField> fields = new ArrayList<>();
      for (StructField field : struct.fields()) {
        DataType inFile = ((StructType) stored).apply(field.name()).dataType();
        DataType asked = FileSchemas.find(other, field.name()).orElse(field).dataType();
        fields.add(Columns.withType(field, delivered(inFile, field.dataType(), asked)));
      }
      return Columns.schemaOf(fields);
    }
    if (own instanceof ArrayType array && wanted instanceof ArrayType other) {
      return DataTypes.createArrayType(
          delivered(((ArrayType) stored).elementType(), array.elementType(), other.elementType()));
    }
    if (own instanceof MapType map && wanted instanceof MapType other) {
      MapType inFile = (MapType) stored;
      return DataTypes.createMapType(
          delivered(inFile.keyType(), map.keyType(), other.keyType()),
          delivered(inFile.valueType(), map.valueType(), other.valueType()));
    }
    return stored instanceof LongType && wanted instanceof LongType ? stored : own;
  }

  /** The two types differ only where one has BIGINT and the other a timestamp. */
  static Object converted(Object value, DataType stored, DataType delivered) {
    if (stored instanceof LongType && !(delivered instanceof LongType)) {
      return Math.floorDiv((Long) value, 1000L);
    }
    if (stored instanceof StructType struct) {
      InternalRow row = (InternalRow) value;
      @Nullable Object[] fields = new Object[struct.size()];
      for (int index = 0; index < fields.length; index++) {
        DataType type = struct.fields()[index].dataType();
        fields[index] =
            row.isNullAt(index)
                ? null
                : converted(
                    row.get(index, type),
                    type,
                    ((StructType) delivered).fields()[index].dataType());
      }
      return new GenericInternalRow(fields);
    }
    if (stored instanceof ArrayType array) {
      return elements(
          (ArrayData) value, array.elementType(), ((ArrayType) delivered).elementType());
    }
    if (stored instanceof MapType map) {
      MapData entries = (MapData) value;
      return new ArrayBasedMapData(
          elements(entries.keyArray(), map.keyType(), ((MapType) delivered).keyType()),
          elements(entries.valueArray(), map.valueType(), ((MapType) delivered).valueType()));
    }
    return value;
  }

  private static ArrayData elements(ArrayData array, DataType stored, DataType delivered) {
    @Nullable Object[] items = new Object[array.numElements()];
    for (int index = 0; index < items.length; index++) {
      items[index] =
          array.isNullAt(index) ? null : converted(array.get(index, stored), stored, delivered);
    }
    return new GenericArrayData(items);
  }
}
