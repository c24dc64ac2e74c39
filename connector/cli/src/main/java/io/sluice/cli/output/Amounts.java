package io.sluice.cli.output;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Ages and sizes as people write them. A number without its unit is refused. */
public final class Amounts {
  private static final Pattern AGE = Pattern.compile("(\\d{1,6}) ?(s|m|h|d|w)");
  private static final Pattern SIZE =
      Pattern.compile("([1-9]\\d{0,5}) ?([kmg])(?:i?b)?", Pattern.CASE_INSENSITIVE);
  private static final List<String> SIZE_UNITS = List.of("B", "KiB", "MiB", "GiB", "TiB");

  private Amounts() {}

  /** Such as {@code 36h}. */
  public static final class Age implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      Matcher age = AGE.matcher(text);
      if (!age.matches()) {
        throw new TypeConversionException(
            "give a whole number and one of s, m, h, d and w, as in 7d.");
      }
      long count = Long.parseLong(age.group(1));
      return switch (age.group(2)) {
        case "s" -> Duration.ofSeconds(count);
        case "m" -> Duration.ofMinutes(count);
        case "h" -> Duration.ofHours(count);
        case "d" -> Duration.ofDays(count);
        default -> Duration.ofDays(7 * count);
      };
    }
  }

  /** Such as {@code 256MB}, in bytes. */
  public static final class Size implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      Matcher size = SIZE.matcher(text);
      if (!size.matches()) {
        throw new TypeConversionException(
            "give a whole number above 0 and one of KB, MB and GB, as in 256MB.");
      }
      return Long.parseLong(size.group(1))
          << (10 * ("kmg".indexOf(size.group(2).toLowerCase(Locale.ROOT)) + 1));
    }
  }

  /** In the largest unit that gives a whole number. */
  public static String age(Duration age) {
    if (age.equals(Duration.ofDays(age.toDays()))) {
      return age.toDays() + "d";
    }
    return age.equals(Duration.ofHours(age.toHours()))
        ? age.toHours() + "h"
        : age.toSeconds() + "s";
  }

  static String size(long bytes) {
    int unit = Math.min((63 - Long.numberOfLeadingZeros(bytes | 1)) / 10, SIZE_UNITS.size() - 1);
    return unit == 0
        ? bytes + " B"
        : String.format(Locale.ROOT, "%.1f %s", bytes / Math.pow(1024, unit), SIZE_UNITS.get(unit));
  }
}
