package io.sluice.ingest.csv;

import io.sluice.ingest.csv.CsvSyntax.Cells;
import io.sluice.ingest.csv.CsvSyntax.Quoting;
import io.sluice.ingest.text.SavedText;
import io.sluice.ingest.text.TextLines;
import io.sluice.ingest.text.TextLines.Line;
import io.sluice.spec.FileOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;

/** A file's first records, read with one separator. */
record CsvSample(FileOptions options, CsvSyntax syntax, TableHead head, boolean hasEmptyRows) {
  static CsvSample read(
      SavedText text, List<Line> lines, FileOptions options, String ending, Set<String> expected)
      throws IOException {
    CsvSyntax syntax = new CsvSyntax(options, ending);
    List<Cells> records = new ArrayList<>();
    boolean hasEmptyRows = false;
    try (TextLines sample = TextLines.of(text, lines)) {
      for (Cells record = syntax.next(sample); record != null; record = syntax.next(sample)) {
        if (record.isEmpty()) {
          hasEmptyRows |= record.width() > 1;
        } else {
          records.add(record);
        }
      }
    }
    return new CsvSample(options, syntax, TableHead.of(records, options, expected), hasEmptyRows);
  }

  List<Cells> rows() {
    return head.rows();
  }

  int width() {
    return head.width();
  }

  int expectedNames() {
    return head.expectedNames();
  }

  /** The share of records that are as wide as the first; 0 if the separator parts nothing there. */
  double regularity() {
    List<Cells> rows = rows();
    return width() < 2
        ? 0
        : rows.stream()
                .filter(row -> row.width() == width() && row.quoting() != Quoting.STRAY)
                .count()
            / (double) rows.size();
  }

  /** Whether a space follows each separator in the header, and so probably in the rows. */
  boolean isPadded() {
    List<Cells> rows = rows();
    if (width() < 2 || !options.isOn("header")) {
      return false;
    }
    return rows.stream()
            .limit(2)
            .allMatch(
                row ->
                    Arrays.stream(row.values())
                        .skip(1)
                        .anyMatch(cell -> cell != null && cell.startsWith(" ")))
        && Arrays.stream(rows.get(0).values())
            .skip(1)
            .allMatch(cell -> cell == null || cell.startsWith(" "))
        && !rows.get(0).text().startsWith(" ");
  }

  void describe(Set<String> notes) {
    List<Cells> rows = rows();
    int filledWidth = Math.min(width(), head.usedWidth());
    if (hasEmptyRows) {
      notes.add("rows of separators alone");
    }
    if (rows.stream().anyMatch(row -> row.width() < filledWidth)) {
      notes.add("rows with too few values, read with NULL for the rest");
    }
    if (rows.stream().anyMatch(row -> row.first().start() != row.last().start())) {
      notes.add("quoted line breaks");
    }
    if (rows.stream().anyMatch(row -> row.quoting() == Quoting.BACKSLASH)) {
      notes.add("quotes escaped with a backslash");
    }
  }
}
