package io.sluice.ingest.csv;

import io.sluice.ingest.csv.CsvSyntax.Cells;
import io.sluice.ingest.csv.CsvSyntax.Quoting;
import io.sluice.ingest.text.SavedText;
import io.sluice.ingest.text.TextLines;
import io.sluice.ingest.text.TextLines.Line;
import io.sluice.name.ColumnNames;
import io.sluice.spec.FileOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A file's first records, read with one separator.
 *
 * @param title the records above the header
 * @param rows the others, starting with the header; empty ones are left out
 * @param expectedNames how many of the header's names are those of known columns
 */
public record CsvSample(
    FileOptions options,
    CsvSyntax syntax,
    List<Cells> title,
    List<Cells> rows,
    int expectedNames,
    boolean hasEmptyRows) {
  private static final int LONGEST_TITLE = 20;
  private static final Pattern FIGURE = Pattern.compile("[-+]?\\d[-\\d.,:/T ]*");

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
    int header = 0;
    int known = 0;
    if (options.isOn("header") && !records.isEmpty()) {
      header = options.get("skiprows").isPresent() ? 0 : headerOf(records, expected);
      known = known(records.get(header), expected);
    }
    return new CsvSample(
        options,
        syntax,
        records.subList(0, header),
        records.subList(header, records.size()),
        known,
        hasEmptyRows);
  }

  /** The first record, unless there is evidence that it is a title. */
  private static int headerOf(List<Cells> records, Set<String> expected) {
    int reach = Math.min(records.size(), LONGEST_TITLE);
    int best = 0;
    int mostKnown = known(records.get(0), expected);
    for (int index = 1; index < reach && mostKnown < Math.min(2, expected.size()); index++) {
      int known = known(records.get(index), expected);
      if (known > mostKnown
          && 2 * known > filled(records.get(index)).size()
          && (mostKnown > 0
              || filled(records.get(0)).size() < Math.max(2, records.get(index).width()))
          // Further down, a lone name is a value of a single column.
          && (records.get(index).width() > 1 || index == 1 || isSetApart(records, index))) {
        best = index;
        mostKnown = known;
      }
    }
    if (mostKnown > 0) {
      return best;
    }
    Map<Integer, Long> byWidth =
        records.stream().collect(Collectors.groupingBy(Cells::width, Collectors.counting()));
    int width =
        byWidth.keySet().stream()
            .filter(each -> each > 1)
            .max(Comparator.<Integer, Long>comparing(byWidth::get).thenComparing(each -> each))
            .orElse(1);
    int fullest =
        records.stream()
            .filter(each -> each.width() == width)
            .mapToInt(each -> filled(each).size())
            .max()
            .orElse(0);
    for (int index = 0; index < reach; index++) {
      Cells record = records.get(index);
      int filled = filled(record).size();
      if (record.width() >= width && filled > 1 && 2 * filled > fullest) {
        return index > 0 && isHeaderBelowTitle(records, index) ? index : 0;
      }
    }
    return 0;
  }

  private static boolean isHeaderBelowTitle(List<Cells> records, int index) {
    Cells header = records.get(index);
    List<String> names = filled(header);
    // A header may have years among its names, but not mostly.
    long figures = names.stream().filter(CsvSample::isFigure).count();
    boolean isSetApart = isSetApart(records, index);
    if (new HashSet<>(names).size() < names.size()
        || (figures > 0
            && (!isSetApart
                || isFigure(names.get(0))
                || names.stream()
                    .anyMatch(name -> isFigure(name) && !name.matches("(19|20)\\d\\d"))))) {
      return false;
    }
    List<Cells> below = records.subList(index + 1, records.size());
    boolean headsFigures =
        IntStream.range(0, header.width())
            .anyMatch(column -> 2 * figuresIn(below, column) > below.size());
    boolean isProse =
        records.subList(0, index).stream()
                .allMatch(row -> filled(row).size() == 1 && !row.trimmed(0).isEmpty())
            && isProse(records.get(0));
    return headsFigures
        || ((isProse || (isSetApart && filled(records.get(0)).size() <= 2))
            && !mayBeOneColumn(records, index));
  }

  private static long figuresIn(List<Cells> rows, int column) {
    return rows.stream().filter(row -> row.width() > 1 && isFigure(row.trimmed(column))).count();
  }

  /** Whether the record may be just the first value of a single column that holds the separator. */
  private static boolean mayBeOneColumn(List<Cells> records, int index) {
    List<Cells> title = records.subList(0, index);
    if (title.stream().anyMatch(row -> row.width() > 1)) {
      return false;
    }
    List<Cells> below = records.subList(index + 1, records.size());
    long parted = below.stream().takeWhile(row -> row.width() > 1).count();
    // Lines without the separator may follow a table, as a footer, but not lie within it.
    if (!below.isEmpty()
        && (2 * parted < below.size() + 1
            || below.stream().skip(parted).anyMatch(row -> row.width() > 1))) {
      return true;
    }
    boolean readsAsSentence = records.get(index).text().contains(", ");
    return isSetApart(records, index)
        ? index > 1 && (readsAsSentence || below.isEmpty())
        : readsAsSentence || below.isEmpty() || !title.stream().allMatch(CsvSample::isProse);
  }

  private static boolean isSetApart(List<Cells> records, int index) {
    return records.get(index).first().number() > records.get(index - 1).last().number() + 1;
  }

  private static boolean isProse(Cells record) {
    return record.trimmed(0).matches("(?s).*[ :#].*");
  }

  private static boolean isFigure(String cell) {
    return FIGURE.matcher(cell).matches();
  }

  private static List<String> filled(Cells record) {
    return IntStream.range(0, record.width())
        .mapToObj(record::trimmed)
        .filter(cell -> !cell.isEmpty())
        .toList();
  }

  private static int known(Cells record, Set<String> expected) {
    return expected.isEmpty()
        ? 0
        : (int) filled(record).stream().map(ColumnNames::key).filter(expected::contains).count();
  }

  int width() {
    return rows.isEmpty() ? 0 : rows.get(0).width();
  }

  /** Up to the last cell that any record fills. */
  int usedWidth() {
    int used = 0;
    for (Cells row : rows) {
      for (int index = used; index < row.width(); index++) {
        used = row.trimmed(index).isEmpty() ? used : index + 1;
      }
    }
    return used;
  }

  /** The share of records that are as wide as the first; 0 if the separator parts nothing there. */
  double regularity() {
    return width() < 2
        ? 0
        : rows.stream()
                .filter(row -> row.width() == width() && row.quoting() != Quoting.STRAY)
                .count()
            / (double) rows.size();
  }

  /** Whether a space follows each separator in the header, and so probably in the rows. */
  boolean isPadded() {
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

  /** It may be data all the same, so it is not dropped. */
  public static void noteTotals(Cells last, Set<String> notes) {
    if (last.trimmed(0).matches("(?i)(grand )?totals?:?|sum")) {
      notes.add("a last row of totals, read as data (a filter can leave it out)");
    }
  }

  void describe(Set<String> notes) {
    if (!title.isEmpty()) {
      notes.add(
          "a title above the header on line %d (skipRows: 0 keeps it)"
              .formatted(rows.get(0).first().number()));
    }
    if (hasEmptyRows) {
      notes.add("rows of separators alone");
    }
    if (rows.stream().anyMatch(row -> row.width() < Math.min(width(), usedWidth()))) {
      notes.add("rows with too few values, read with NULL for the rest");
    }
    if (rows.size() > 2) {
      noteTotals(rows.get(rows.size() - 1), notes);
    }
    if (rows.stream().anyMatch(row -> row.first().start() != row.last().start())) {
      notes.add("quoted line breaks");
    }
    if (rows.stream().anyMatch(row -> row.quoting() == Quoting.BACKSLASH)) {
      notes.add("quotes escaped with a backslash");
    }
  }
}
