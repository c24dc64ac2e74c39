package io.sluice.name;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The cells of a workbook that {@code dataAddress} names. Rows count from 1, as a sheet shows them,
 * and columns from 0. The last of each is included.
 */
public record SheetRange(
    Optional<String> sheet, int firstRow, int lastRow, int firstColumn, int lastColumn) {
  private static final int OPEN = Integer.MAX_VALUE;
  public static final SheetRange WHOLE = new SheetRange(Optional.empty(), 1, OPEN, 0, OPEN);

  private static final String CELL = "\\$?([A-Z]{1,3})\\$?([1-9]\\d{0,6})?";
  private static final Pattern CELLS = Pattern.compile(CELL + "(?::" + CELL + ")?");
  private static final Pattern ON_SHEET = Pattern.compile("(?:'(.+)'|([^'].*?))(?:!([^!]*))?");

  /**
   * Takes {@code Sheet1}, {@code B2:F90}, {@code B:F} and {@code 'My sheet'!B2}, which has no end.
   */
  public static SheetRange parse(String address) {
    // A lone cell needs its sheet, because Q1 is far more often the name of one.
    if (address.contains(":") && !address.contains("!")) {
      return of(Optional.empty(), address);
    }
    Matcher parts = ON_SHEET.matcher(address);
    require(parts.matches());
    Optional<String> sheet =
        Optional.of(parts.group(1) == null ? parts.group(2) : parts.group(1).replace("''", "'"));
    return parts.group(3) == null || parts.group(3).isEmpty()
        ? new SheetRange(sheet, 1, OPEN, 0, OPEN)
        : of(sheet, parts.group(3));
  }

  private static SheetRange of(Optional<String> sheet, String cells) {
    Matcher corners = CELLS.matcher(cells.toUpperCase(Locale.ROOT));
    require(corners.matches());
    SheetRange range =
        new SheetRange(
            sheet,
            corners.group(2) == null ? 1 : Integer.parseInt(corners.group(2)),
            corners.group(4) == null ? OPEN : Integer.parseInt(corners.group(4)),
            column(corners.group(1)),
            corners.group(3) == null ? OPEN : column(corners.group(3)));
    require(range.firstRow <= range.lastRow && range.firstColumn <= range.lastColumn);
    return range;
  }

  private static int column(String letters) {
    return letters.chars().reduce(0, (number, letter) -> 26 * number + letter - 'A' + 1) - 1;
  }

  private static void require(boolean isValid) {
    if (!isValid) {
      throw new IllegalArgumentException("No address of cells");
    }
  }
}
