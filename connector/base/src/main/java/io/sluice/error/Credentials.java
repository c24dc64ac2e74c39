package io.sluice.error;

import java.util.regex.Pattern;

/** Hides the passwords that URLs, connection strings and JAAS configurations carry. */
public final class Credentials {
  private static final String QUOTED = "\"(?:\\\\.|[^\"\\\\\\n])*+\"|'(?:\\\\.|[^'\\\\\\n])*+'";

  /** In a JSON text that holds a JAAS configuration, the quotes are escaped. */
  private static final String ESCAPED = "\\\\\".*?(?<!\\\\)\\\\\"";

  private static final String BRACED = "\\{(?:}}|[^}\\n])*+}";

  /** Replace each match with {@link #REPLACEMENT}. */
  public static final Pattern PATTERN =
      Pattern.compile(
          String.join(
              "|",
              "((?:password|passwd|pwd|secret|token)\\d?\\s*=\\s*)(?:%s|%s|%s|[^&;\\s]+)"
                  .formatted(QUOTED, ESCAPED, BRACED),
              "(://[^/:@\\s]*:)(?![\\d,:\\w.-]*[/;][^@\\s]*=)[^@\\s]*(?:@[^\\s/?;&]*)?(?=@)",
              "(jdbc:oracle:\\w+:[^/@\\s]*/)(?:\"[^\"]*\"|[^@\\s]*)(?=@)"),
          Pattern.CASE_INSENSITIVE);

  public static final String REPLACEMENT = "$1$2$3***";

  private Credentials() {}

  public static String hide(String text) {
    return PATTERN.matcher(text).replaceAll(REPLACEMENT);
  }
}
