package io.sluice.options;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Lengths of time as Auto Loader and Spark take them, such as {@code 2 weeks} or {@code 7d}. */
public final class TimeSpans {
  private static final Pattern PART = Pattern.compile("(\\d{1,15})\\s*([a-z]*)");
  private static final int MOST_PARTS = 8;

  private TimeSpans() {}

  /** A number alone is milliseconds. A month has 31 days and a year 366, so none is too short. */
  public static Optional<Duration> parse(String text) {
    String bare = text.strip().toLowerCase(Locale.ROOT).replaceFirst("^interval\\s", "");
    List<MatchResult> parts = PART.matcher(bare).results().toList();
    if (parts.isEmpty()
        || parts.size() > MOST_PARTS
        || !PART.matcher(bare).replaceAll("").isBlank()) {
      return Optional.empty();
    }
    double millis = 0;
    for (MatchResult part : parts) {
      millis += Long.parseLong(part.group(1)) * millisIn(part.group(2));
    }
    return Double.isNaN(millis) ? Optional.empty() : Optional.of(Duration.ofMillis((long) millis));
  }

  private static double millisIn(String unit) {
    double day = Duration.ofDays(1).toMillis();
    return switch (unit) {
      case "us", "microsecond", "microseconds" -> 0.001;
      case "", "ms", "millisecond", "milliseconds" -> 1;
      case "s", "second", "seconds" -> 1_000;
      case "m", "min", "minute", "minutes" -> 60_000;
      case "h", "hour", "hours" -> 3_600_000;
      case "d", "day", "days" -> day;
      case "week", "weeks" -> 7 * day;
      case "month", "months" -> 31 * day;
      case "year", "years" -> 366 * day;
      default -> Double.NaN;
    };
  }
}
