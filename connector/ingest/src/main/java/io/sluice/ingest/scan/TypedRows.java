package io.sluice.ingest.scan;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import io.sluice.ingest.json.JsonPassage;
import io.sluice.ingest.json.JsonValues;
import io.sluice.ingest.schema.FileScan;
import io.sluice.ingest.schema.RescuedData;
import io.sluice.ingest.schema.RowReader;
import io.sluice.name.ColumnNames;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.Base64;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * Fits the rows of a file to the source's columns. A value of the same type is passed on; any other
 * goes by way of JSON, where it is converted or rescued.
 */
final class TypedRows implements RowReader {
  private static final JsonFactory FACTORY = new JsonFactory();

  private final StructField[] fields;
  private final UnaryOperator<InternalRow> fromStored;
  private final scala.collection.Iterator<InternalRow> rows;
  private final RescuedData rescuedData;
  private final int[] targets;

  private final FileScan scan;
  private final JsonValues converter;
  private final @Nullable JsonPassage others;

  TypedRows(
      FileScan scan,
      boolean[] isNeeded,
      StructType schema,
      StructType stored,
      scala.collection.Iterator<InternalRow> rows,
      RescuedData rescuedData) {
    this.fields = schema.fields();
    this.rows = rows;
    fromStored =
        stored.equals(schema)
            ? UnaryOperator.identity()
            : row -> (InternalRow) NanoTimestamps.converted(row, stored, schema);
    this.scan = scan;
    this.rescuedData = rescuedData;
    targets = new int[fields.length];
    Map<String, Integer> free = scan.positions();
    for (int index = 0; index < fields.length; index++) {
      String key = ColumnNames.key(fields[index].name());
      Integer position = free.get(key);
      if (position != null
          && scan.options()
              .differsByCase(fields[index].name(), scan.schema().fields()[position].name())) {
        targets[index] = -1;
        continue;
      }
      free.remove(key);
      if (position == null) {
        rescuedData.newColumn(fields[index].name());
      }
      targets[index] =
          position != null && isPassedOn(fields[index].dataType(), scan.typeOf(position))
              ? position
              : -1;
    }
    converter = new JsonValues(scan, isNeeded, rescuedData);
    others =
        Arrays.stream(targets).allMatch(target -> target >= 0)
            ? null
            : new JsonPassage(schema, scan);
  }

  @Override
  public boolean next(@Nullable Object[] values) throws IOException {
    if (!rows.hasNext()) {
      return false;
    }
    InternalRow row = fromStored.apply(rows.next());
    rescuedData.at(null);
    @Nullable Object[] differing = new Object[others == null ? 0 : fields.length];
    for (int index = 0; index < fields.length; index++) {
      Object value = row.isNullAt(index) ? null : row.get(index, fields[index].dataType());
      if (targets[index] >= 0) {
        values[targets[index]] = passedOn(value, targets[index]);
      } else {
        differing[index] = value;
      }
    }
    if (others != null) {
      try (JsonParser parser = FACTORY.createParser(others.write(differing))) {
        parser.nextToken();
        converter.fill(parser, values);
      }
    }
    return true;
  }

  private static boolean isPassedOn(DataType own, DataType wanted) {
    return own.equals(wanted) || JsonPassage.areBytesAndText(own, wanted);
  }

  private @Nullable Object passedOn(@Nullable Object value, int position) {
    DataType type = scan.typeOf(position);
    if (value instanceof byte[] bytes && type instanceof StringType) {
      UTF8String text = UTF8String.fromBytes(bytes);
      if (text.isValid()) {
        return text;
      }
      rescuedData.value(
          scan.schema().fields()[position].name(),
          RescuedData.json(Base64.getEncoder().encodeToString(bytes)),
          type);
      return null;
    }
    return type instanceof BinaryType && value instanceof UTF8String text ? text.getBytes() : value;
  }

  @Override
  public void close() throws IOException {
    if (rows instanceof Closeable open) {
      open.close();
    }
  }
}
