package io.sluice.name;

import java.text.Normalizer;
import java.util.Locale;
import java.util.regex.Pattern;

/** How the names in files are matched with one another, and made fit for a table. */
public final class ColumnNames {
  private static final String REFUSED = "[ ,;{}()\\n\\r\\t=]";
  private static final Pattern INSIDE = Pattern.compile(REFUSED + "+");
  private static final Pattern AT_ENDS = atEnds(REFUSED);
  private static final Pattern PADDING = atEnds("[\\h\\v\\uFEFF\\u200B]");

  private ColumnNames() {}

  /** Without the look back, each character of a long run would start another search. */
  private static Pattern atEnds(String characters) {
    return Pattern.compile("^%1$s++|(?<!%1$s)%1$s++\\z".formatted(characters));
  }

  /** Without the spaces around it, which nobody sees in a spreadsheet. */
  public static String trimmed(String name) {
    return Normalizer.normalize(PADDING.matcher(name).replaceAll(""), Normalizer.Form.NFC);
  }

  /** With '_' for each run of characters that Delta refuses without column mapping. */
  public static String storable(String name) {
    String clean = INSIDE.matcher(AT_ENDS.matcher(name).replaceAll("")).replaceAll("_");
    return clean.isEmpty() ? "_" : clean;
  }

  /** Equal for all spellings of one column. */
  public static String key(String name) {
    return casedKey(name).toLowerCase(Locale.ROOT);
  }

  /** Equal for the spellings that also agree in their case. */
  public static String casedKey(String name) {
    return storable(trimmed(name));
  }
}
