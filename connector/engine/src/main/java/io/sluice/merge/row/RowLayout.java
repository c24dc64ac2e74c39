package io.sluice.merge.row;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.interop.Unchecked;
import io.sluice.stored.Json;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * The one row format of a merge's events, hidden state and edits: the keys, five columns of its
 * own, and the values. A table's columns get a prefix, so that no name of a user's can clash.
 *
 * @param keys under the table's names, as the values are
 */
public record RowLayout(StructType keys, DataType sequenceType, StructType values)
    implements Serializable {
  public static final String KIND = "kind";

  /** The merge that wrote a row of the state; 0 for other rows. */
  public static final String GENERATION = "generation";

  /** Of an event; for a version, its start. */
  public static final String SEQUENCE = "sequence";

  public static final String END = "end";

  /** An event's {@link Event#rescued} fields as a JSON list, or NULL. */
  public static final String RESCUED = "rescued";

  public static final String KEY_PREFIX = "k_";
  public static final String VALUE_PREFIX = "v_";
  private static final int OWN_COLUMNS = 5;

  public static String keyName(String column) {
    return KEY_PREFIX + column.toLowerCase(Locale.ROOT);
  }

  public static String valueName(String column) {
    return VALUE_PREFIX + column.toLowerCase(Locale.ROOT);
  }

  public StructType schema() {
    StructType schema =
        keySchema()
            .add(KIND, DataTypes.IntegerType)
            .add(GENERATION, DataTypes.LongType)
            .add(SEQUENCE, sequenceType)
            .add(END, sequenceType)
            .add(RESCUED, DataTypes.StringType);
    for (StructField value : values.fields()) {
      schema = schema.add(valueName(value.name()), value.dataType());
    }
    return schema;
  }

  public StructType keySchema() {
    return Columns.map(keys, key -> Columns.nullable(keyName(key.name()), key.dataType()));
  }

  public Column[] keyColumns() {
    return Expressions.columns(keySchema().fieldNames());
  }

  /** The columns of a row in this layout, given a value for each of the table's. */
  public List<Column> select(
      Function<StructField, Column> key,
      Column kind,
      Column sequence,
      Column end,
      Column rescued,
      Function<StructField, Column> value) {
    List<Column> columns = new ArrayList<>();
    Arrays.stream(keys.fields())
        .forEach(field -> columns.add(key.apply(field).as(keyName(field.name()))));
    columns.addAll(
        List.of(
            kind.as(KIND),
            functions.lit(0L).as(GENERATION),
            sequence.as(SEQUENCE),
            end.as(END),
            rescued.cast(DataTypes.StringType).as(RESCUED)));
    Arrays.stream(values.fields())
        .forEach(field -> columns.add(value.apply(field).as(valueName(field.name()))));
    return columns;
  }

  public Column noSequence() {
    return Expressions.literal(null, sequenceType);
  }

  public RowKind kind(InternalRow row) {
    return RowKind.of(row.getInt(keys.size()));
  }

  public long generation(InternalRow row) {
    return row.getLong(keys.size() + 1);
  }

  public Event event(InternalRow row) {
    Object rescued = InternalValues.get(row, keys.size() + 4, DataTypes.StringType);
    return new Event(
        kind(row),
        InternalValues.get(row, keys.size() + 2, sequenceType),
        values(row),
        rescued == null
            ? List.of()
            : List.of(Unchecked.call(() -> Json.read(rescued.toString(), String[].class))));
  }

  public RowVersion version(InternalRow row) {
    return new RowVersion(
        InternalValues.get(row, keys.size() + 2, sequenceType),
        InternalValues.get(row, keys.size() + 3, sequenceType),
        values(row));
  }

  /** The key is any row in this layout. */
  public InternalRow row(InternalRow key, RowKind kind, long generation, RowVersion content) {
    Object[] row = new Object[width()];
    int at = 0;
    for (StructField field : keys.fields()) {
      row[at] = InternalValues.get(key, at, field.dataType());
      at++;
    }
    row[at++] = kind.code();
    row[at++] = generation;
    row[at++] = content.start();
    row[at++] = content.end();
    row[at++] = null;
    StructField[] fields = values.fields();
    for (int index = 0; index < fields.length; index++) {
      row[at + index] = InternalValues.get(content.values(), index, fields[index].dataType());
    }
    return new GenericInternalRow(row);
  }

  /** As the state holds it. */
  public InternalRow row(InternalRow key, long generation, Event event) {
    InternalRow row =
        row(key, event.kind(), generation, new RowVersion(event.sequence(), null, event.values()));
    if (!event.rescued().isEmpty()) {
      row.update(keys.size() + 4, UTF8String.fromString(Json.write(event.rescued())));
    }
    return row;
  }

  public int width() {
    return keys.size() + OWN_COLUMNS + values.size();
  }

  private InternalRow values(InternalRow row) {
    StructField[] fields = values.fields();
    int first = keys.size() + OWN_COLUMNS;
    Object[] own = new Object[fields.length];
    Arrays.setAll(own, index -> InternalValues.get(row, first + index, fields[index].dataType()));
    return new GenericInternalRow(own);
  }
}
