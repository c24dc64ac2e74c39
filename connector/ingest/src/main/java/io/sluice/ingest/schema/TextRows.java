package io.sluice.ingest.schema;

import io.sluice.ingest.text.FilePiece;
import io.sluice.ingest.text.SavedText;
import io.sluice.ingest.text.TextLines;
import io.sluice.spec.FileOptions;
import java.io.IOException;
import java.io.Reader;
import java.util.List;
import org.apache.commons.io.IOUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Reads a text file, by line or whole. */
public final class TextRows implements RowReader {
  private final SavedText text;
  private final TextLines lines;
  private final long end;
  private boolean awaitsWholeText;

  public TextRows(FileOptions options, FilePiece piece, Configuration configuration)
      throws IOException {
    text = new SavedText(piece.file(), configuration, options);
    awaitsWholeText = options.isOn("wholetext") && piece.start() == 0;
    boolean isSplit = text.isSplittable();
    boolean hasLines = !options.isOn("wholetext") && (isSplit || piece.start() == 0);
    lines = hasLines ? text.linesFrom(piece.start()) : TextLines.of(text, List.of());
    end = isSplit && !piece.isLast() ? piece.end() : Long.MAX_VALUE;
  }

  @Override
  public boolean next(@Nullable Object[] values) throws IOException {
    if (awaitsWholeText) {
      awaitsWholeText = false;
      try (Reader whole = text.reader()) {
        values[0] = UTF8String.fromString(IOUtils.toString(whole));
      }
      return true;
    }
    TextLines.Line line = lines.position() < end ? lines.next() : null;
    values[0] = line == null ? null : UTF8String.fromString(line.text());
    return line != null;
  }

  @Override
  public void close() throws IOException {
    lines.close();
  }
}
