package io.sluice.expr.python;

import java.util.Arrays;
import java.util.Map;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Narwhals' ways to write a date's format and a length of time, as Spark has them. */
final class TimeFormats {
  private static final Pattern FORMAT_PART = Pattern.compile("(?s)%[-.:]?\\d?.?|[^%]+");
  private static final Pattern LENGTH = Pattern.compile("(-?\\d{1,9})(us|ms|mo|[smhdwqy])");
  private static final Map<String, String> DIRECTIVES =
      pairs(
          "%Y=yyyy %y=yy %m=MM %-m=M %d=dd %-d=d %H=HH %-H=H %I=hh %M=mm %S=ss %f=SSSSSS"
              + " %.f=.SSSSSS %.3f=.SSS %.6f=.SSSSSS %p=a %b=MMM %B=MMMM %a=E %A=EEEE %j=DDD %z=xx"
              + " %:z=xxx %F=yyyy-MM-dd %T=HH:mm:ss %%=%");
  private static final Map<String, String> UNITS =
      pairs(
          "us=MICROSECOND ms=MILLISECOND s=SECOND m=MINUTE h=HOUR d=DAY w=WEEK mo=MONTH q=QUARTER"
              + " y=YEAR");

  private TimeFormats() {}

  /** From strftime's directives. */
  static String pattern(String format) {
    return FORMAT_PART
        .matcher(format)
        .replaceAll(part -> Matcher.quoteReplacement(patternOf(part.group())));
  }

  /** A template for {@link ColumnSql#map}. */
  static String truncation(String every) {
    Matcher length = length(every);
    if (!length.group(1).equals("1")) {
      throw new Python.Refusal("dt.truncate takes one unit, such as '1d' or '1h', not '%s'", every);
    }
    return "date_trunc('%s', {})".formatted(UNITS.get(length.group(2)));
  }

  /** Likewise. Adding an interval keeps a date a date. */
  static String offset(String by) {
    Matcher length = length(by);
    long count = Long.parseLong(length.group(1));
    boolean isQuarters = length.group(2).equals("q");
    return "({} + INTERVAL %d %s)"
        .formatted(
            isQuarters ? 3 * count : count, isQuarters ? "MONTH" : UNITS.get(length.group(2)));
  }

  private static String patternOf(String part) {
    if (!part.startsWith("%")) {
      return part.matches("[-/:., ]+") ? part : "'" + part.replace("'", "''") + "'";
    }
    String pattern = DIRECTIVES.get(part);
    if (pattern == null) {
      throw new Python.Refusal("the date format directive '%s' is not supported", part);
    }
    return pattern;
  }

  private static Matcher length(String text) {
    Matcher length = LENGTH.matcher(text);
    if (!length.matches()) {
      throw new Python.Refusal(
          "'%s' is not a number with one of the units %s", text, new TreeSet<>(UNITS.keySet()));
    }
    return length;
  }

  private static Map<String, String> pairs(String pairs) {
    return Arrays.stream(pairs.split(" "))
        .map(pair -> pair.split("=", 2))
        .collect(Collectors.toUnmodifiableMap(pair -> pair[0], pair -> pair[1]));
  }
}
