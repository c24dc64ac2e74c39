package io.sluice.datafile;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Tuple2;

/** The next few hundred values of one top-level column, on their way to Parquet's encoder. */
final class FlatColumn {
  static final int CAPACITY = 512;

  private static final int INT96_BYTES = 12;
  private static final Map<DataType, Kind> KINDS =
      Map.of(
          DataTypes.BooleanType, Kind.BOOLEAN,
          DataTypes.ByteType, Kind.BYTE,
          DataTypes.ShortType, Kind.SHORT,
          DataTypes.IntegerType, Kind.INT,
          DataTypes.LongType, Kind.LONG,
          DataTypes.TimestampNTZType, Kind.LONG,
          DataTypes.FloatType, Kind.FLOAT,
          DataTypes.DoubleType, Kind.DOUBLE,
          DataTypes.BinaryType, Kind.BINARY);

  // One class with a switch: a subclass for each kind would make the call for each value virtual.
  private enum Kind {
    BOOLEAN,
    BYTE,
    SHORT,
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    DECIMAL,
    INT96,
    STRING,
    BINARY
  }

  private final int ordinal;
  private final Kind kind;
  private final DataType type;
  private final PrimitiveType stored;
  private final boolean[] isNull = new boolean[CAPACITY];
  // A value's bits, or where it ends in the bytes.
  private final long[] numbers = new long[CAPACITY];
  private byte[] bytes = new byte[0];
  private int used;

  private FlatColumn(int ordinal, Kind kind, DataType type, PrimitiveType stored) {
    this.ordinal = ordinal;
    this.kind = kind;
    this.type = type;
    this.stored = stored;
  }

  /** Empty for a column that is left to Spark: nested, rebased, or of a type not listed here. */
  static Optional<FlatColumn> of(int ordinal, DataType type, Type stored) {
    if (!stored.isPrimitive() || !stored.isRepetition(Type.Repetition.OPTIONAL)) {
      return Optional.empty();
    }
    PrimitiveType primitive = stored.asPrimitiveType();
    return kindOf(type, primitive).map(kind -> new FlatColumn(ordinal, kind, type, primitive));
  }

  String name() {
    return stored.getName();
  }

  /** Copies the value, since the row is reused. Gives the bytes of text or binary that it took. */
  int take(InternalRow row, int index) {
    isNull[index] = row.isNullAt(ordinal);
    if (isNull[index]) {
      return 0;
    }
    int before = used;
    numbers[index] =
        switch (kind) {
          case BOOLEAN -> row.getBoolean(ordinal) ? 1 : 0;
          case BYTE -> row.getByte(ordinal);
          case SHORT -> row.getShort(ordinal);
          case INT -> row.getInt(ordinal);
          case LONG -> row.getLong(ordinal);
          case FLOAT -> Float.floatToRawIntBits(row.getFloat(ordinal));
          case DOUBLE -> Double.doubleToRawLongBits(row.getDouble(ordinal));
          case DECIMAL -> unscaled(row, (DecimalType) type);
          case INT96 -> appendJulian(row.getLong(ordinal));
          case STRING -> append(row.getUTF8String(ordinal));
          case BINARY -> append(UTF8String.fromBytes(row.getBinary(ordinal)));
        };
    return used - before;
  }

  /** Hands over the first values, and forgets them. */
  void drain(ColumnWriter writer, int count) {
    PrimitiveTypeName physical = stored.getPrimitiveTypeName();
    int start = 0;
    for (int index = 0; index < count; index++) {
      if (isNull[index]) {
        writer.writeNull(0, 0);
        continue;
      }
      long number = numbers[index];
      switch (physical) {
        case BOOLEAN -> writer.write(number != 0, 0, 1);
        case INT32 -> writer.write((int) number, 0, 1);
        case INT64 -> writer.write(number, 0, 1);
        case FLOAT -> writer.write(Float.intBitsToFloat((int) number), 0, 1);
        case DOUBLE -> writer.write(Double.longBitsToDouble(number), 0, 1);
        case BINARY, INT96, FIXED_LEN_BYTE_ARRAY -> {
          writer.write(Binary.fromReusedByteArray(bytes, start, (int) number - start), 0, 1);
          start = (int) number;
        }
      }
    }
    used = 0;
  }

  private static Optional<Kind> kindOf(DataType type, PrimitiveType stored) {
    PrimitiveTypeName physical = stored.getPrimitiveTypeName();
    if (type instanceof StringType) {
      return Optional.of(Kind.STRING);
    }
    if (type instanceof DecimalType) {
      boolean isWhole = physical == PrimitiveTypeName.INT32 || physical == PrimitiveTypeName.INT64;
      return isWhole ? Optional.of(Kind.DECIMAL) : Optional.empty();
    }
    if (type.equals(DataTypes.DateType)) {
      return unlessRebased(Kind.INT, "datetime");
    }
    if (!type.equals(DataTypes.TimestampType)) {
      return Optional.ofNullable(KINDS.get(type));
    }
    if (physical == PrimitiveTypeName.INT96) {
      return unlessRebased(Kind.INT96, "int96");
    }
    return LogicalTypeAnnotation.timestampType(true, LogicalTypeAnnotation.TimeUnit.MICROS)
            .equals(stored.getLogicalTypeAnnotation())
        ? unlessRebased(Kind.LONG, "datetime")
        : Optional.empty();
  }

  private static Optional<Kind> unlessRebased(Kind kind, String setting) {
    String mode = SQLConf.get().getConfString("spark.sql.parquet." + setting + "RebaseModeInWrite");
    return mode.equalsIgnoreCase("CORRECTED") ? Optional.of(kind) : Optional.empty();
  }

  private long unscaled(InternalRow row, DecimalType decimal) {
    return row.getDecimal(ordinal, decimal.precision(), decimal.scale()).toUnscaledLong();
  }

  private int append(UTF8String value) {
    reserve(value.numBytes());
    value.writeToMemory(bytes, (long) Platform.BYTE_ARRAY_OFFSET + used);
    used += value.numBytes();
    return used;
  }

  private int appendJulian(long micros) {
    Tuple2<Object, Object> dayAndNanos = DateTimeUtils.toJulianDay(micros);
    reserve(INT96_BYTES);
    ByteBuffer.wrap(bytes, used, INT96_BYTES)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putLong((Long) dayAndNanos._2())
        .putInt((Integer) dayAndNanos._1());
    used += INT96_BYTES;
    return used;
  }

  private void reserve(int more) {
    int needed = Math.addExact(used, more);
    if (needed > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(needed, 2 * used));
    }
  }
}
