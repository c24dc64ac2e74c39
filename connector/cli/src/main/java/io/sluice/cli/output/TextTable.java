package io.sluice.cli.output;

import io.sluice.report.Texts;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;

/** Rows in aligned columns, for a terminal. */
final class TextTable {
  private final List<List<String>> rows = new ArrayList<>();
  private final Set<Integer> rightAligned;
  private final int[] widths;

  TextTable(List<String> headings, Set<Integer> rightAligned) {
    this.rightAligned = rightAligned;
    this.widths = new int[headings.size()];
    add(headings);
  }

  void add(List<String> cells) {
    List<String> row = cells.stream().map(Texts::visible).toList();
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

  private static int width(String cell) {
    return cell.codePointCount(0, cell.length());
  }
}
