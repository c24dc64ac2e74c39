package io.sluice.ingest.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import io.sluice.error.Limit;
import io.sluice.ingest.schema.RescuedData;
import io.sluice.ingest.text.FilePiece;
import io.sluice.ingest.text.SavedText;
import io.sluice.ingest.text.TextLines;
import io.sluice.interop.Scala;
import io.sluice.spec.FileOptions;
import java.io.IOException;
import java.io.Reader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.catalyst.json.JSONOptions;
import org.jspecify.annotations.Nullable;

/** The records of one piece of a JSON file: one a line, in arrays, or one after another. */
public final class JsonRecords implements ObjectRecords {
  private final SavedText text;
  private final JsonFactory factory;
  private final TextLines lines;
  private final long end;
  private @Nullable JsonParser parser;
  private TextLines.@Nullable Line line;

  public JsonRecords(SavedText text, FilePiece piece, FileOptions options, Set<String> notes)
      throws IOException {
    this.text = text;
    Map<String, String> syntax = new HashMap<>(options.values());
    syntax.keySet().removeIf(key -> !key.startsWith("allow"));
    factory = new JSONOptions(Scala.map(syntax), "UTC", "").buildJsonFactory();
    factory.setStreamReadConstraints(
        factory.streamReadConstraints().rebuild().maxNestingDepth(Limit.NESTING.most()).build());
    boolean isByLine =
        options
            .get("multiline")
            .map(whole -> !Boolean.parseBoolean(whole))
            .orElseGet(() -> options.get("linesep").isPresent() || looksLikeLines(options));
    if (options.get("multiline").isEmpty()
        && isByLine == options.is("layout", "document")
        && (!isByLine || text.head().strip().contains("\n"))) {
      notes.add(isByLine ? "one JSON value a line" : "a JSON array, or values over several lines");
    }
    boolean isSplit = isByLine && text.isSplittable();
    boolean hasWork = isSplit || piece.start() == 0;
    lines = hasWork && isByLine ? text.linesFrom(piece.start()) : TextLines.of(text, List.of());
    end = isSplit && !piece.isLast() ? piece.end() : Long.MAX_VALUE;
    parser = hasWork && !isByLine ? factory.createParser(text.reader()) : null;
  }

  private boolean looksLikeLines(FileOptions options) {
    List<String> first = text.head().lines().filter(each -> !each.isBlank()).limit(2).toList();
    String top = first.isEmpty() ? "" : first.get(0).strip();
    if (top.startsWith("[")) {
      return first.size() == 2 && top.endsWith("]");
    }
    if (top.startsWith("/") && options.isOn("allowcomments")) {
      return false;
    }
    if (!top.startsWith("{") || first.size() < 2) {
      return true;
    }
    try (JsonParser probe = factory.createParser(top)) {
      while (probe.nextToken() != null) {
        probe.skipChildren();
      }
      return true;
    } catch (IOException incomplete) {
      // Either a document goes on here, or the first of many lines is damaged.
      return first.get(1).startsWith("{") && !top.endsWith("[") && !top.endsWith(":");
    }
  }

  @Override
  public boolean next(Visitor visitor) throws IOException {
    while (true) {
      if (parser == null) {
        line = lines.position() < end ? lines.next() : null;
        if (line == null) {
          return false;
        }
        parser = factory.createParser(line.text());
      }
      if (visit(parser, visitor)) {
        return true;
      }
      closeParser();
    }
  }

  private boolean visit(JsonParser current, Visitor visitor) throws IOException {
    long start = line == null ? current.currentLocation().getCharOffset() : 0;
    try {
      JsonToken token = current.nextToken();
      while (token == JsonToken.END_ARRAY
          || (token == JsonToken.START_ARRAY && current.getParsingContext().getParent().inRoot())) {
        token = current.nextToken();
      }
      if (token == JsonToken.START_OBJECT) {
        visitor.object(current, line == null ? placeOf(current.currentTokenLocation()) : line);
      } else if (token != null) {
        visitor.malformed(
            JsonValues.raw(current),
            "is not a JSON object",
            line == null ? placeOf(current.currentTokenLocation()) : line);
      }
      return token != null;
    } catch (JsonProcessingException broken) {
      TextLines.Line place = line == null ? placeOf(current.currentLocation()) : line;
      String message =
          broken
              .getOriginalMessage()
              .replaceFirst("(?s) ?\\((for |start marker).*", "")
              .replaceFirst(", from `[^`]*`", "");
      String reason = "is not valid JSON (%s)".formatted(RescuedData.shortened(message));
      closeParser();
      visitor.malformed(line == null ? rest(start, place, reason) : line.text(), reason, place);
      return true;
    }
  }

  private static TextLines.Line placeOf(JsonLocation location) {
    return new TextLines.Line("", "", 0, 0, location.getLineNr());
  }

  /**
   * A document cannot be resumed after a mistake, so all that is left of it counts as one record.
   */
  private String rest(long start, TextLines.Line place, String reason) throws IOException {
    try (Reader whole = text.reader()) {
      return ObjectRecords.rest(text, whole, Math.max(start, 0), place.place() + " " + reason);
    }
  }

  private void closeParser() throws IOException {
    if (parser != null) {
      parser.close();
      parser = null;
    }
  }

  @Override
  public void close() throws IOException {
    closeParser();
    lines.close();
  }
}
