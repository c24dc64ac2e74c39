package io.sluice.merge;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Month;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** One way in which a text can stand for a number or a time. */
enum TextReading {
  /** A bare exponent does not count: 00001e50 is more likely a log position in hexadecimal. */
  NUMBER("[+-]?(?:\\d+|\\d*\\.\\d+(?:e[+-]?\\d{1,3})?|\\d+e[+-]\\d{1,3})"),
  YEAR_FIRST("(?<year>\\d{4})[-/.](?<month>\\d\\d?|[a-z]{3})[-/.](?<day>\\d\\d?)" + Parts.TIME),
  MONTH_FIRST(
      Parts.WEEKDAY
          + "(?<month>\\d\\d?|[a-z]{3,9})[-/ ](?<day>\\d\\d?),?[-/ ](?<year>\\d{4}|(?<=/)\\d\\d)"
          + Parts.TIME),
  DAY_FIRST(
      Parts.WEEKDAY
          + "(?<day>\\d\\d?)[-/. ](?<month>\\d\\d?|[a-z]{3,9})[-/. ](?<year>\\d{4}|(?<=/)\\d\\d)"
          + Parts.TIME),
  TIME_OF_DAY(Parts.CLOCK);

  private static final int LONGEST = 80;

  @SuppressWarnings("ImmutableEnumChecker") // A Pattern is immutable.
  private final Pattern pattern;

  /** Apart, because an enum's constants cannot use its own. */
  private static final class Parts {
    static final String WEEKDAY = "(?:[a-z]{3,9}, )?";
    static final String CLOCK =
        "(?<hour>\\d\\d?)(?<rest>:\\d\\d?(?::\\d\\d?(?:[.,]\\d+)?)?) ?(?<half>[ap]m)?"
            + " ?(?<zone>[a-z+-]\\S*)?";
    static final String TIME = "(?:[t ,:]+" + CLOCK + ")?";
  }

  TextReading(String pattern) {
    this.pattern = Pattern.compile(pattern, Pattern.CASE_INSENSITIVE);
  }

  /** The number, or the time in microseconds; null if the text cannot be read this way. */
  @Nullable BigDecimal of(String text) {
    Matcher parts = pattern.matcher(text);
    if (text.length() > LONGEST || !parts.matches()) {
      return null;
    }
    if (this == NUMBER) {
      return new BigDecimal(text);
    }
    String iso = (this == TIME_OF_DAY ? "2000-01-01" : date(parts)) + time(parts);
    scala.Option<Object> micros =
        DateTimeUtils.stringToTimestamp(UTF8String.fromString(iso), ZoneOffset.UTC);
    return micros.isEmpty() ? null : BigDecimal.valueOf((Long) micros.get());
  }

  /** SQL that gives a column with such texts their type. */
  String cast(String column, List<String> texts) {
    if (this == NUMBER) {
      boolean areWhole = texts.stream().allMatch(text -> text.matches("[+-]?\\d+"));
      boolean areLong =
          areWhole && texts.stream().allMatch(text -> new BigInteger(text).bitLength() < Long.SIZE);
      return "CAST(%s AS %s)"
          .formatted(column, areLong ? "BIGINT" : areWhole ? "DECIMAL(38, 0)" : "DECIMAL(38, 18)");
    }
    boolean areIso = texts.stream().allMatch(text -> text.matches("\\d{4}-\\d[^,]*(?<![mM])"));
    return (areIso ? "CAST(%s AS TIMESTAMP)" : "to_timestamp(%s, '<its pattern>')")
        .formatted(column);
  }

  private static String date(Matcher parts) {
    String month = parts.group("month");
    for (Month named : Month.values()) {
      if (named.name().regionMatches(true, 0, month, 0, month.length())) {
        month = Integer.toString(named.getValue());
      }
    }
    String year = parts.group("year");
    return (year.length() == 2 ? "20" : "") + year + "-" + month + "-" + parts.group("day");
  }

  private static String time(Matcher parts) {
    if (parts.group("hour") == null) {
      return "";
    }
    int hour = Integer.parseInt(parts.group("hour"));
    if (parts.group("half") != null) {
      hour = hour % 12 + (parts.group("half").equalsIgnoreCase("pm") ? 12 : 0);
    }
    // Spark takes a zone only after seconds.
    String rest = parts.group("rest").replace(',', '.');
    return " "
        + hour
        + (rest.lastIndexOf(':') == 0 ? rest + ":00" : rest)
        + Objects.toString(parts.group("zone"), "");
  }
}
