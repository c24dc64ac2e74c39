package io.sluice.cli;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Rows in aligned columns, for a terminal. */
final class TextTable {
  /** With the line separators of Unicode, and the marks that reorder the rest of a line. */
  private static final Pattern CONTROL =
      Pattern.compile("[\\p{Cc}\\x{2028}-\\x{202e}\\x{2066}-\\x{2069}]");

  private final List<List<String>> rows = new ArrayList<>();
  private final Set<Integer> rightAligned;
  private final int[] widths;

  TextTable(List<String> headings, Set<Integer> rightAligned) {
    this.rightAligned = rightAligned;
    this.widths = new int[headings.size()];
    add(headings);
  }

  void add(List<String> cells) {
    List<String> row = cells.stream().map(TextTable::printable).toList();
    Arrays.setAll(widths, column -> Math.max(widths[column], width(row.get(column))));
    rows.add(row);
  }

  void print(PrintWriter out) {
    out.println(line(rows.get(0)));
    out.println(line(Arrays.stream(widths).mapToObj("-"::repeat).toList()));
    rows.stream().skip(1).forEach(row -> out.println(line(row)));
  }

  private String line(List<String> cells) {
    List<String> padded = new ArrayList<>();
    for (int column = 0; column < widths.length; column++) {
      String cell = cells.get(column);
      String padding = " ".repeat(widths[column] - width(cell));
      padded.add(rightAligned.contains(column) ? padding + cell : cell + padding);
    }
    return String.join("  ", padded).stripTrailing();
  }

  /** A value must not break its row, or send commands to the terminal. */
  static String printable(String cell) {
    return CONTROL
        .matcher(cell.replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t"))
        .replaceAll(found -> "\\\\u%04x".formatted((int) found.group().charAt(0)));
  }

  private static int width(String cell) {
    return cell.codePointCount(0, cell.length());
  }
}
