package io.sluice.ingest.scan;

import com.fasterxml.jackson.core.JsonParser;
import io.sluice.ingest.json.JsonRecords;
import io.sluice.ingest.json.JsonValues;
import io.sluice.ingest.json.ObjectRecords;
import io.sluice.ingest.schema.FileScan;
import io.sluice.ingest.schema.RescuedData;
import io.sluice.ingest.schema.RowReader;
import io.sluice.ingest.text.FilePiece;
import io.sluice.ingest.text.SavedText;
import io.sluice.ingest.text.TextLines;
import io.sluice.ingest.xml.XmlRecords;
import io.sluice.spec.FileOptions;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;

/** Reads a JSON or XML file. */
public final class JsonRows implements RowReader, ObjectRecords.Visitor {
  private final ObjectRecords records;
  private final JsonValues converter;
  private final RescuedData rescuedData;
  private @Nullable Object[] row = new Object[0];

  public JsonRows(
      FileScan scan,
      boolean[] isNeeded,
      FilePiece piece,
      Configuration configuration,
      RescuedData rescuedData)
      throws IOException {
    this.rescuedData = rescuedData;
    converter = new JsonValues(scan, isNeeded, rescuedData);
    SavedText text = new SavedText(piece.file(), configuration, scan.options());
    records = recordsOf(text, piece, scan.options(), new HashSet<>());
  }

  @Override
  public boolean next(@Nullable Object[] values) throws IOException {
    row = values;
    return records.next(this);
  }

  @Override
  public void object(JsonParser parser, TextLines.@Nullable Line line) throws IOException {
    rescuedData.at(line);
    converter.fill(parser, row);
  }

  @Override
  public void malformed(String text, String reason, TextLines.@Nullable Line line) {
    Arrays.fill(row, null);
    rescuedData.at(line);
    if (text.equals("null")) {
      rescuedData.tombstone(reason);
    } else {
      rescuedData.malformed(text, reason, "Correct it");
    }
  }

  @Override
  public void close() throws IOException {
    records.close();
  }

  public static ObjectRecords recordsOf(
      SavedText text, FilePiece piece, FileOptions options, Set<String> notes) throws IOException {
    return options.format().equals("xml")
        ? new XmlRecords(text, piece, options, notes)
        : new JsonRecords(text, piece, options, notes);
  }
}
