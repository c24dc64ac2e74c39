package io.sluice.ingest.csv;

import io.sluice.ingest.csv.CsvSyntax.Cells;
import io.sluice.ingest.csv.CsvSyntax.Quoting;
import io.sluice.ingest.text.FilePiece;
import io.sluice.ingest.text.SavedText;
import io.sluice.ingest.text.TextLines;
import io.sluice.spec.FileOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The records of one piece of a CSV file.
 *
 * <p>A piece may begin inside a quoted value. Both neighbours work out the same likely start of a
 * record, and the earlier one, which knows, checks that a record really ends there.
 */
public final class CsvRecords implements TableRecords {
  private static final int LINES_TO_TRY = 2000;
  private static final int RECORDS_TO_CONFIRM = 4;

  private final SavedText text;
  private final CsvLayout layout;
  private final FileOptions options;
  private final TextLines lines;
  private final long end;
  private final TableFooter footer;
  private boolean hasReachedEnd;

  public CsvRecords(SavedText text, CsvLayout layout, FilePiece piece, FileOptions options)
      throws IOException {
    this.text = text;
    this.layout = layout;
    this.options = options;
    boolean isWhole = (piece.start() == 0 && piece.isLast()) || !text.isSplittable();
    if (layout.columns().isEmpty() || (isWhole && piece.start() > 0)) {
      lines = TextLines.of(text, List.of());
      end = 0;
    } else {
      long start = boundary(piece.start());
      end = isWhole || piece.isLast() ? Long.MAX_VALUE : boundary(piece.end());
      lines = text.lines(start, start == layout.dataStart() ? layout.linesAbove() : -1);
    }
    footer = new TableFooter(this::read, text.file(), options);
  }

  @Override
  public List<String> columns() {
    return layout.columns();
  }

  @Override
  public @Nullable Cells next() throws IOException {
    Cells record = footer.next();
    return record == null || record.first().start() >= end ? null : record;
  }

  /** Goes on beyond the piece's end, where the footer may be. */
  private @Nullable Cells read() throws IOException {
    while (true) {
      if (!hasReachedEnd && lines.position() > end) {
        throw text.unreadable(
            "it cannot be read in parts, because a quoted value near byte %d looks like rows"
                .formatted(end),
            "Set reader_kwargs: {multiLine: true} to read each file in one task.");
      }
      hasReachedEnd |= lines.position() == end;
      Cells record = layout.syntax().next(lines);
      if (record == null || !record.isEmpty()) {
        return record;
      }
    }
  }

  @Override
  public boolean isMalformed(Cells record) {
    return switch (record.quoting()) {
      case OPEN -> !options.isOff("multiline");
      case STRAY ->
          record.width() != layout.width() && options.get("unescapedquotehandling").isEmpty();
      case REFUSED -> true;
      case CLEAN, BACKSLASH -> false;
    };
  }

  private long boundary(long offset) throws IOException {
    if (offset <= layout.dataStart()) {
      return layout.dataStart();
    }
    List<TextLines.Line> ahead = new ArrayList<>();
    long first;
    try (TextLines following = text.linesFrom(offset)) {
      first = following.position();
      for (TextLines.Line line = following.next();
          line != null && ahead.size() < LINES_TO_TRY;
          line = following.next()) {
        ahead.add(line);
      }
      if (ahead.size() < LINES_TO_TRY && !ahead.isEmpty()) {
        long size = following.position();
        ahead.add(new TextLines.Line("", "", size, size, -1));
      }
    }
    for (int index = 0; index < ahead.size(); index++) {
      if (startsRecords(TextLines.of(text, ahead.subList(index, ahead.size())))) {
        return ahead.get(index).start();
      }
    }
    return first;
  }

  private boolean startsRecords(TextLines following) throws IOException {
    char quote = options.get("quote").filter(each -> !each.isEmpty()).orElse("\"").charAt(0);
    for (int confirmed = 0; confirmed < RECORDS_TO_CONFIRM; ) {
      Cells record = layout.syntax().next(following);
      if (record == null) {
        break;
      }
      if (!record.isEmpty()) {
        boolean isPaired = record.text().chars().filter(each -> each == quote).count() % 2 == 0;
        if (record.width() != layout.width()
            || !(record.quoting() == Quoting.BACKSLASH
                || (record.quoting() == Quoting.CLEAN && isPaired))) {
          return false;
        }
        confirmed++;
      }
    }
    return true;
  }

  @Override
  public void close() throws IOException {
    lines.close();
  }
}
