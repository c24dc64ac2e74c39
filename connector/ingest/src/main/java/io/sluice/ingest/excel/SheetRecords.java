package io.sluice.ingest.excel;

import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.ingest.csv.CsvSyntax.Cells;
import io.sluice.ingest.csv.TableFooter;
import io.sluice.ingest.csv.TableHead;
import io.sluice.ingest.csv.TableRecords;
import io.sluice.ingest.excel.FastExcel.SheetRow;
import io.sluice.ingest.excel.FastExcel.Tab;
import io.sluice.ingest.text.FilePiece;
import io.sluice.name.SheetRange;
import io.sluice.spec.FileOptions;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.io.IOUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** The records of one sheet. One task reads a whole workbook. */
public final class SheetRecords implements TableRecords {
  private final FastExcel workbook;
  private final Path file;
  private final SheetRange range;
  private final long firstRow;
  private final Iterator<SheetRow> rows;
  private final Map<Integer, SheetCell.Shown> formats = new HashMap<>();
  private final Deque<Cells> sampled = new ArrayDeque<>();
  private final List<String> columns;
  private final TableFooter footer;

  /** The empty columns to the left of the table. */
  private final int margin;

  private int rowNumber;
  private int firstRowWithoutResult = Integer.MAX_VALUE;
  private long lastRowGiven;
  private boolean hasResults;

  /** Takes the keys of the columns that are expected, and adds what it detects to the notes. */
  public static SheetRecords open(
      Path file,
      Configuration configuration,
      FileOptions options,
      Set<String> expected,
      Set<String> notes)
      throws IOException {
    byte[] bytes; // Read apart, so that a failure of storage is not blamed on the workbook.
    try (InputStream stored = file.getFileSystem(configuration).open(file)) {
      bytes = stored.readAllBytes();
    }
    FastExcel workbook = null;
    try {
      workbook = new FastExcel(new ByteArrayInputStream(bytes));
      return new SheetRecords(workbook, file, options, expected, notes);
    } catch (Exception failure) { // Some are checked, and undeclared.
      IOUtils.closeQuietly(workbook);
      throw worded(file, failure);
    }
  }

  private SheetRecords(
      FastExcel workbook, Path file, FileOptions options, Set<String> expected, Set<String> notes) {
    this.workbook = workbook;
    this.file = file;
    range = options.get("dataaddress").map(SheetRange::parse).orElse(SheetRange.WHOLE);
    firstRow = range.firstRow() + options.get("skiprows").map(Long::parseLong).orElse(0L);
    rows = workbook.rows(choose(workbook.tabs(), notes));
    List<Cells> sample = new ArrayList<>();
    for (Cells row = read();
        row != null;
        row = sample.size() < TableHead.SAMPLE_SIZE ? read() : null) {
      sample.add(row);
    }
    // Without a header, an empty column still has its place in a schema.
    margin =
        options.isOn("header") ? sample.stream().mapToInt(SheetRecords::indent).min().orElse(0) : 0;
    TableHead head =
        TableHead.of(
            sample.stream().map(row -> shifted(row, 0)).toList(),
            // An address that names a row says where the header is.
            range.firstRow() > 1 ? options.with("skiprows", "0") : options,
            expected);
    columns = head.columns(file, notes);
    sample.stream().skip(head.title().size() + (head.hasHeader() ? 1L : 0L)).forEach(sampled::add);
    footer = new TableFooter(this::nextBelowHeader, file, options);
  }

  private Tab choose(List<Tab> tabs, Set<String> notes) {
    String names =
        tabs.stream().map(tab -> "'" + tab.name() + "'").collect(Collectors.joining(", "));
    if (range.sheet().isPresent()) {
      return tabs.stream()
          .filter(tab -> tab.name().equalsIgnoreCase(range.sheet().get()))
          .findFirst()
          .orElseThrow(
              () ->
                  FilePiece.unclear(
                      file,
                      "it has no sheet '%s', only %s".formatted(range.sheet().get(), names),
                      "Correct dataAddress, or leave the file out with pathGlobFilter."));
    }
    Tab first = tabs.stream().filter(Tab::isVisible).findFirst().orElseGet(() -> tabs.get(0));
    if (tabs.size() > 1) {
      notes.add(
          "the sheets %s, of which only '%s' is read (dataAddress names another)"
              .formatted(names, first.name()));
    }
    return first;
  }

  @Override
  public List<String> columns() {
    return columns;
  }

  @Override
  public @Nullable Cells next() throws IOException {
    Cells record;
    try {
      record = footer.next();
    } catch (RuntimeException failure) {
      throw worded(file, failure);
    }
    if (record != null) {
      lastRowGiven = record.first().number();
    } else if (!hasResults && firstRowWithoutResult <= lastRowGiven) {
      throw FilePiece.unclear(
          file,
          "its formulas, as in row %d, were saved without their results"
              .formatted(firstRowWithoutResult),
          "Open it in a spreadsheet program and save it, or leave them out with dataAddress.");
    }
    return record;
  }

  private @Nullable Cells nextBelowHeader() {
    Cells row = sampled.isEmpty() ? read() : sampled.removeFirst();
    if (row != null && indent(row) < margin) {
      throw FilePiece.unclear(
          file,
          "row %d has a value to the left of the table".formatted(row.first().number()),
          "Name the table's cells in dataAddress.");
    }
    // A sheet does not store the empty cells at a row's end.
    return row == null ? null : shifted(row, columns.size());
  }

  /** The range's next row that is not empty, up to its last value. */
  private @Nullable Cells read() {
    while (rowNumber < range.lastRow() && rows.hasNext()) {
      SheetRow row = rows.next();
      rowNumber = Math.max(rowNumber + 1, row.number()); // A file need not number its rows.
      if (rowNumber >= firstRow && rowNumber <= range.lastRow()) {
        Cells record = cellsOf(row);
        if (!record.isEmpty()) {
          return record;
        }
      }
    }
    return null;
  }

  private Cells cellsOf(SheetRow row) {
    int count = Math.min(row.cells().size() - 1, range.lastColumn()) + 1 - range.firstColumn();
    @Nullable String[] values = new String[Math.max(count, 0)];
    BitSet typed = new BitSet();
    int used = 0;
    for (int index = 0; index < values.length; index++) {
      SheetCell cell = row.cells().get(range.firstColumn() + index);
      if (cell != null) {
        values[index] = cell.text(formats);
        typed.set(index, cell.isTyped());
        used = values[index] == null ? used : index + 1;
        noteFormula(cell);
      }
    }
    return Cells.ofSheet(Arrays.copyOf(values, used), typed, rowNumber);
  }

  /**
   * A library that writes formulas does not work them out. A missing result looks like an empty
   * text, so it counts only where no formula has a result, and this one holds no text.
   */
  private void noteFormula(SheetCell cell) {
    String formula = cell.formula();
    if (formula != null && cell.value() != null) {
      hasResults = true;
    } else if (formula != null && !formula.contains("\"\"")) {
      firstRowWithoutResult = Math.min(firstRowWithoutResult, rowNumber);
    }
  }

  private static int indent(Cells row) {
    int index = 0;
    while (row.values()[index] == null) {
      index++;
    }
    return index;
  }

  private Cells shifted(Cells row, int leastWidth) {
    int end = Math.max(row.width(), margin + leastWidth);
    if (margin == 0 && end == row.width()) {
      return row;
    }
    return Cells.ofSheet(
        Arrays.copyOfRange(row.values(), margin, end),
        Objects.requireNonNull(row.typed()).get(margin, end),
        (int) row.first().number());
  }

  private static PipelineException worded(Path file, Exception failure) {
    return failure instanceof PipelineException own
        ? own
        : FilePiece.unreadable(
            file,
            "it is no .xlsx workbook, or is damaged or encrypted (%s)"
                .formatted(Refusals.reason(failure)),
            "Save it as .xlsx without a password, or leave it out with pathGlobFilter.");
  }

  @Override
  public boolean isMalformed(Cells record) {
    return false;
  }

  @Override
  public void close() throws IOException {
    workbook.close();
  }
}
