package io.sluice.ingest.excel;

import java.math.BigDecimal;
import java.math.MathContext;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * One cell. A workbook stores days and times as numbers, and only their format tells them apart.
 *
 * @param value text, a boolean or a {@link BigDecimal}; for a formula its saved result
 * @param moment the number as a day and time in the workbook's calendar
 */
record SheetCell(
    @Nullable Object value,
    @Nullable String formula,
    int formatId,
    String format,
    Supplier<LocalDateTime> moment) {
  enum Shown {
    NUMBER,
    DAY,
    DAY_AND_TIME,
    TIME,
    DURATION
  }

  /** Quoted and escaped text, padding, and brackets with a colour, a condition or a locale. */
  private static final Pattern LITERALS =
      Pattern.compile("\"[^\"]*\"|[\\\\_*].|\\[(?![hms]+])[^\\]]*]|general|am/pm|a/p");

  private static final Pattern ESCAPE = Pattern.compile("_x(\\p{XDigit}{4})_");
  private static final MathContext EXCELS_DIGITS = new MathContext(15);
  private static final int LAST_DAY = 2_958_465;
  private static final long DAY_MILLIS = 86_400_000;

  boolean isTyped() {
    return value instanceof BigDecimal;
  }

  /** Takes what is known about the workbook's formats, by id, and adds to it. */
  @Nullable String text(Map<Integer, Shown> formats) {
    if (value instanceof BigDecimal number) {
      return text(number, formats.computeIfAbsent(formatId, id -> shown()));
    }
    String text = value == null ? "" : value.toString();
    if (text.contains("_x")) { // Characters that XML lacks, such as the CR of a line break.
      text =
          ESCAPE
              .matcher(text)
              .replaceAll(
                  code ->
                      Matcher.quoteReplacement(
                          Character.toString(Integer.parseInt(code.group(1), 16))));
    }
    return text.isEmpty() ? null : text;
  }

  private String text(BigDecimal number, Shown shown) {
    double days = number.doubleValue();
    if (shown == Shown.NUMBER || days < 0 || days >= LAST_DAY + 1) {
      return digits(number);
    }
    if (shown == Shown.DURATION || (shown == Shown.TIME && days < 1)) {
      long millis = Math.round(days * DAY_MILLIS);
      return String.format(
              Locale.ROOT,
              "%02d:%02d:%02d",
              millis / 3_600_000,
              millis / 60_000 % 60,
              millis / 1000 % 60)
          + (millis % 1000 == 0 ? "" : String.format(Locale.ROOT, ".%03d", millis % 1000));
    }
    // A part that the format hides is kept.
    LocalDateTime time = moment.get();
    return shown == Shown.DAY && time.toLocalTime().toNanoOfDay() == 0
        ? time.toLocalDate().toString()
        : DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time).replace('T', ' ');
  }

  /** Excel writes 4.2 as 4.2000000000000002, and shows the sum of 0.1 and 0.2 as 0.3. */
  private String digits(BigDecimal number) {
    double nearest = number.doubleValue();
    if (number.scale() == 0 || !Double.isFinite(nearest)) {
      return number.toString();
    }
    BigDecimal shortest = BigDecimal.valueOf(nearest);
    BigDecimal rounded = shortest.round(EXCELS_DIGITS);
    boolean isNoise = formula != null && Math.abs(nearest) < 1e15;
    BigDecimal plain =
        (isNoise || rounded.doubleValue() == nearest ? rounded : shortest).stripTrailingZeros();
    return Math.abs(nearest) < 1e18 ? plain.toPlainString() : plain.toString();
  }

  private Shown shown() {
    if (format.isEmpty()) { // East Asian formats have an id, but no pattern.
      boolean isDay = (formatId >= 27 && formatId <= 36) || (formatId >= 50 && formatId <= 58);
      return formatId == 32 || formatId == 33 ? Shown.TIME : isDay ? Shown.DAY : Shown.NUMBER;
    }
    String codes = LITERALS.matcher(format.toLowerCase(Locale.ROOT)).replaceAll("");
    if (codes.contains("[")) {
      return Shown.DURATION;
    }
    if (StringUtils.containsAny(codes, '#', '?') || codes.replaceAll("s\\.0+", "s").contains("0")) {
      return Shown.NUMBER; // Its letters are a unit that lacks quotes.
    }
    if (StringUtils.containsAny(codes, 'h', 's')) {
      return StringUtils.containsAny(codes, 'd', 'y') ? Shown.DAY_AND_TIME : Shown.TIME;
    }
    return StringUtils.containsAny(codes, 'd', 'm', 'y') ? Shown.DAY : Shown.NUMBER;
  }
}
