package io.sluice.report;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes users' text fit to be shown, on a page or a terminal. */
public final class Texts {
  /** Controls, and the marks that reverse the text after them. */
  private static final Pattern INVISIBLE =
      Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\u202A-\\u202E\\u2066-\\u2069]");

  private Texts() {}

  /** On one line, with an escape for each character that would act instead of showing. */
  public static String visible(String text) {
    return INVISIBLE
        .matcher(text)
        .replaceAll(found -> Matcher.quoteReplacement(escape(found.group().charAt(0))));
  }

  /** The lines of a query, with spaces for its tabs. */
  public static List<String> lines(String text) {
    return text.replace("\t", "    ").lines().toList();
  }

  /**
   * With an ellipsis in place of its middle, if it has more characters. Names differ at either end.
   */
  static String shortened(String text, int most) {
    if (text.codePointCount(0, text.length()) <= most) {
      return text;
    }
    int head = (most - 1) / 2;
    return text.substring(0, text.offsetByCodePoints(0, head))
        + "…"
        + text.substring(text.offsetByCodePoints(text.length(), head + 1 - most));
  }

  private static String escape(char character) {
    return switch (character) {
      case '\n' -> "\\n";
      case '\t' -> "\\t";
      case '\r' -> "\\r";
      default -> String.format(Locale.ROOT, "\\u%04x", (int) character);
    };
  }
}
