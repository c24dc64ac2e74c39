package io.sluice.ingest.json;

import com.fasterxml.jackson.core.JsonParser;
import io.sluice.ingest.text.SavedText;
import io.sluice.ingest.text.TextLines;
import java.io.Closeable;
import java.io.IOException;
import java.io.Reader;
import java.io.StringWriter;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** The records of one piece of a JSON or XML file, each as a JSON object. */
public interface ObjectRecords extends Closeable {
  /** So many characters may be rescued as one record. */
  int LONGEST_REST = 16 << 20;

  /** Takes one record. It hears of a malformed one even after it has begun to read that. */
  interface Visitor {
    /** The parser stands on the object's start, and must be left on its end. */
    void object(JsonParser parser, TextLines.@Nullable Line line) throws IOException;

    void malformed(String text, String reason, TextLines.@Nullable Line line);
  }

  /** The text from an offset on, as the one record that a broken document ends with. */
  static String rest(SavedText text, Reader whole, long offset, String problem) throws IOException {
    StringWriter rest = new StringWriter();
    if (IOUtils.copyLarge(whole, rest, offset, LONGEST_REST) == LONGEST_REST) {
      throw text.unreadable(problem, "Correct the file.");
    }
    return rest.toString();
  }

  /** False at the end. */
  boolean next(Visitor visitor) throws IOException;
}
