package io.sluice.bridge;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import io.sluice.spec.ColumnNames;
import java.io.Closeable;
import java.io.IOException;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.json.JSONOptions;
import org.apache.spark.sql.catalyst.json.JacksonGenerator;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Fits the rows of a file to the source's columns. A value of the same type is passed on; any other
 * goes by way of JSON, where it is converted or rescued.
 */
final class TypedRows implements RowReader {
  private static final JsonFactory FACTORY = new JsonFactory();

  private final StructField[] fields;
  private final scala.collection.Iterator<InternalRow> rows;
  private final Misfits misfits;
  private final int[] targets;
  private final int corrupt;
  private final JsonValues converter;
  private final StringWriter json = new StringWriter();
  private final @Nullable JacksonGenerator others;

  TypedRows(
      FileScan scan,
      boolean[] isNeeded,
      StructType schema,
      scala.collection.Iterator<InternalRow> rows,
      Misfits misfits) {
    this.fields = schema.fields();
    this.rows = rows;
    this.misfits = misfits;
    corrupt =
        scan.options().format().equals("xml")
            ? List.of(schema.fieldNames()).indexOf(TypedFiles.CORRUPT)
            : -1;
    targets = new int[fields.length];
    Map<String, Integer> free = scan.positions();
    for (int index = 0; index < fields.length; index++) {
      Integer position = free.remove(ColumnNames.key(fields[index].name()));
      if (position == null && index != corrupt) {
        misfits.newColumn(fields[index].name());
      }
      targets[index] =
          position != null && scan.typeOf(position).equals(fields[index].dataType())
              ? position
              : -1;
    }
    converter = new JsonValues(scan, isNeeded, misfits);
    Map<String, String> exact = scan.options().only("timezone");
    exact.putAll(
        Map.of(
            "timestampFormat",
            "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXXXX",
            "timestampNTZFormat",
            "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
            "ignoreNullFields",
            "true"));
    others =
        Arrays.stream(targets).allMatch(target -> target >= 0)
            ? null
            : new JacksonGenerator(schema, json, new JSONOptions(Scala.map(exact), "UTC", ""));
  }

  @Override
  public boolean next(@Nullable Object[] values) throws IOException {
    if (!rows.hasNext()) {
      return false;
    }
    InternalRow row = rows.next();
    misfits.at(null);
    if (corrupt >= 0 && !row.isNullAt(corrupt)) {
      misfits.malformed(row.getUTF8String(corrupt).toString(), "is not valid XML", "Correct it");
      return true;
    }
    @Nullable Object[] differing = new Object[others == null ? 0 : fields.length];
    for (int index = 0; index < fields.length; index++) {
      Object value = row.isNullAt(index) ? null : row.get(index, fields[index].dataType());
      if (targets[index] >= 0) {
        values[targets[index]] = value;
      } else {
        differing[index] = value;
      }
    }
    if (others != null) {
      json.getBuffer().setLength(0);
      others.write(new GenericInternalRow(differing));
      others.flush();
      try (JsonParser parser = FACTORY.createParser(json.toString())) {
        parser.nextToken();
        converter.fill(parser, values);
      }
    }
    return true;
  }

  @Override
  public void close() throws IOException {
    if (rows instanceof Closeable open) {
      open.close();
    }
  }
}
