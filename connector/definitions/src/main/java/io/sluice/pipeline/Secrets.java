package io.sluice.pipeline;

import io.sluice.error.Credentials;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** The values of a pipeline's secrets, kept only so that they can be hidden. */
public final class Secrets {
  private static final Pattern SYNTAX = Pattern.compile("[\\\\'\"`$\\p{Cntrl}]");
  private static final int SHORTEST_LINE = 8;
  private static final int SHORTEST_PIECE = 4;
  private static final String CUT = "...";

  public static final Secrets NONE = new Secrets(List.of());

  private final List<String> spellings;
  private final Optional<Pattern> pattern;

  public Secrets(Collection<String> values) {
    this.spellings =
        values.stream()
            .filter(value -> !value.isBlank())
            // A message may be cut at its first line break.
            .flatMap(
                value ->
                    Stream.concat(
                        Stream.of(value),
                        value.lines().filter(line -> line.strip().length() >= SHORTEST_LINE)))
            .flatMap(Secrets::spellings)
            .distinct()
            .sorted(Comparator.comparingInt(String::length).reversed())
            .toList();
    this.pattern =
        spellings.stream()
            .map(Pattern::quote)
            .reduce((left, right) -> left + "|" + right)
            .map(Pattern::compile);
  }

  /** Matches each of them; empty if there are none. */
  public Optional<Pattern> pattern() {
    return pattern;
  }

  public String hide(String text) {
    return pattern
        .map(secret -> withoutPieces(secret.matcher(text).replaceAll("***")))
        .orElse(text);
  }

  /** Sluice and Spark shorten long messages, and the cut may go through a secret. */
  private String withoutPieces(String text) {
    String hidden = text;
    if (text.contains(CUT)) {
      for (String secret : spellings) {
        boolean mayBeCut =
            text.contains(StringUtils.left(secret, SHORTEST_PIECE))
                || text.contains(StringUtils.right(secret, SHORTEST_PIECE));
        for (int length = secret.length() - 1; mayBeCut && length >= SHORTEST_PIECE; length--) {
          hidden =
              hidden
                  .replace(secret.substring(0, length) + CUT, "***" + CUT)
                  .replace(CUT + secret.substring(secret.length() - length), CUT + "***");
        }
      }
    }
    return hidden;
  }

  /**
   * Escaped for a string of Spark's SQL. No quote is left that could end the string, whatever comes
   * before it, and no dollar that could start a variable.
   */
  public static String inSparkString(String value) {
    return SYNTAX
        .matcher(value)
        .replaceAll(found -> "\\\\u%04X".formatted((int) found.group().charAt(0)));
  }

  /** As it is, and as a URL, a SQL string or JSON would hold it. */
  private static Stream<String> spellings(String value) {
    String encoded = URLEncoder.encode(value, StandardCharsets.UTF_8);
    String escaped = value.replace("\\", "\\\\");
    // A message may have passed Credentials, which ends a password at its first ';', '&' or space.
    String key = "password=";
    String remainder = Credentials.hide(key + value).substring(key.length());
    return Stream.of(
        value,
        remainder.equals("***") ? value : remainder,
        value.replace("'", "''"),
        value.strip(),
        inSparkString(value),
        value.replace("`", "``"),
        escaped.replace("'", "''"),
        encoded,
        encoded.replace("+", "%20"),
        escaped.replace("'", "\\'"),
        escaped.replace("\"", "\\\"").replace("\r", "\\r").replace("\n", "\\n"));
  }
}
