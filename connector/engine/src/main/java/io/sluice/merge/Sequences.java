package io.sluice.merge;

import io.sluice.catalyst.Columns;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.table.TableRows;
import io.sluice.merge.row.SequenceText;
import io.sluice.spec.MergeOptions;
import io.sluice.spec.MergeSpec;
import io.sluice.spec.Option;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Settles the one type in which a table's events are ordered, whichever write they come from. */
record Sequences(MergeSpec spec, Refusals refusals) {
  static boolean isWholeNumber(DataType type) {
    return List.of(
            DataTypes.ByteType, DataTypes.ShortType, DataTypes.IntegerType, DataTypes.LongType)
        .contains(type);
  }

  static boolean isTime(DataType type) {
    return List.of(DataTypes.DateType, DataTypes.TimestampType, DataTypes.TimestampNTZType)
        .contains(type);
  }

  /** A compound sequence is a struct. */
  static DataType typeOf(List<StructField> columns) {
    return columns.size() == 1 ? columns.get(0).dataType() : Columns.schemaOf(columns);
  }

  /** The type that this write's sequence has by itself. */
  DataType own(List<StructField> columns) {
    if (spec.ordering() instanceof MergeSpec.BySnapshot snapshot) {
      if (snapshot.versionType().isPresent()) {
        return versionType(snapshot.versionType().get());
      }
      String version = snapshot.version().orElse("");
      if (version.matches("[+-]?\\d+")) {
        return DataTypes.LongType;
      }
      return version.matches("\\d{4}-\\d\\d-\\d\\d") ? DataTypes.DateType : DataTypes.TimestampType;
    }
    return columns.isEmpty() ? DataTypes.IntegerType : typeOf(columns);
  }

  private DataType versionType(String name) {
    try {
      DataType type = DataType.fromDDL(name);
      if (isWholeNumber(type)
          || isTime(type)
          || type instanceof DecimalType
          || List.of(DataTypes.DoubleType, DataTypes.StringType, DataTypes.BinaryType)
              .contains(type)) {
        return type;
      }
    } catch (Exception expected) {
      // Scala does not declare ParseException. What is no type gets the same refusal.
    }
    throw refusals.of(
        ErrorCode.OPTION_INVALID,
        "option '%s' cannot be '%s'".formatted(MergeOptions.SNAPSHOT_VERSION_TYPE.key(), name),
        "It takes a type of whole numbers, dates or timestamps, DECIMAL, DOUBLE, STRING or"
            + " BINARY.");
  }

  /** The type that the table had so far, or a wider one if its start and end can follow. */
  DataType settle(List<StructField> columns, DataType earlier, boolean mayWiden) {
    DataType own = own(columns);
    if (spec.ordering() instanceof MergeSpec.BySnapshot snapshot) {
      boolean fits =
          snapshot.version().isEmpty()
              || TableRows.isLossless(own, earlier)
              || (isWholeNumber(own) && isWholeNumber(earlier))
              || (own.equals(DataTypes.TimestampType)
                  && earlier.equals(DataTypes.TimestampNTZType));
      return fits ? earlier : refuse(own, earlier);
    }
    List<DataType> parts = partsOf(earlier, columns.size());
    if (parts.size() != columns.size()) {
      return refuse(own, earlier);
    }
    List<StructField> settled = new ArrayList<>();
    for (int index = 0; index < parts.size(); index++) {
      DataType mine = columns.get(index).dataType();
      DataType theirs = parts.get(index);
      boolean widens =
          mayWiden && !TableRows.isLossless(mine, theirs) && TableRows.isLossless(theirs, mine);
      if (!widens
          && !TableRows.isLossless(mine, theirs)
          && !(isWholeNumber(mine) && isWholeNumber(theirs))) {
        return refuse(own, earlier);
      }
      String name = parts.size() == 1 ? "" : ((StructType) earlier).fieldNames()[index];
      settled.add(Columns.nullable(name, widens ? mine : theirs));
    }
    return typeOf(settled);
  }

  static List<DataType> partsOf(DataType type, int columns) {
    return columns > 1 && type instanceof StructType struct
        ? Arrays.stream(struct.fields()).map(StructField::dataType).toList()
        : List.of(type);
  }

  /** This snapshot's version, given that of the last one. */
  Object snapshotVersion(DataType type, @Nullable Object last, String timeZone) {
    Optional<String> given = ((MergeSpec.BySnapshot) spec.ordering()).version();
    if (given.isPresent()) {
      return parse(MergeOptions.SNAPSHOT_VERSION, given.get(), type, timeZone);
    }
    if (isWholeNumber(type) && last instanceof Number number) {
      return SequenceText.read(Long.toString(number.longValue() + 1), type);
    }
    if (!isTime(type) || type.equals(DataTypes.DateType)) {
      throw refusals.of(
          ErrorCode.OPTION_MISSING,
          "its snapshots have versions of type %s, and this one has none".formatted(type.sql()),
          "Set merge_cdc_options.snapshot_version.");
    }
    // A clock that is behind another writer's must not make this snapshot a late one.
    return Math.max(
        Instant.now().toEpochMilli() * 1000, last instanceof Long micros ? micros + 1 : 0);
  }

  Object parse(Option<String> option, String text, DataType type, String timeZone) {
    try {
      return SequenceText.read(text, type, timeZone);
    } catch (RuntimeException invalid) {
      throw refusals.of(
          ErrorCode.OPTION_INVALID,
          "option '%s' cannot be '%s'".formatted(option.key(), text),
          "It takes %s; the table's sequence is %s.".formatted(option.accepts(), type.sql()),
          invalid);
    }
  }

  private DataType refuse(DataType own, DataType earlier) {
    throw refusals.of(
        ErrorCode.SCHEMA_MISMATCH,
        "its events are ordered by %s, but this write's %s is %s"
            .formatted(
                earlier.sql(), spec.isSnapshot() ? "snapshot_version" : "order_by", own.sql()),
        "Give the sequence that type, or rebuild the table with refresh=full.");
  }
}
