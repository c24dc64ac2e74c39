package io.sluice.load;

import org.apache.commons.lang3.StringUtils;

/** Tells SQL's code from its strings, quoted names and comments, as Spark's lexer does. */
final class SqlMask {
  private SqlMask() {}

  /** The text at the same length, with comments as spaces and everything quoted as quotes. */
  static String of(String sql) {
    StringBuilder mask = new StringBuilder(sql.length());
    while (mask.length() < sql.length()) {
      int start = mask.length();
      char first = sql.charAt(start);
      if (first == '\'' || first == '"' || first == '`') {
        mask.append("'".repeat(endOfQuoted(sql, start) - start));
      } else if (sql.startsWith("--", start)) {
        int lineEnd = sql.indexOf('\n', start);
        mask.append(" ".repeat((lineEnd < 0 ? sql.length() : lineEnd) - start));
      } else if (sql.startsWith("/*", start)) {
        int end = endOfComment(sql, start);
        mask.append(" ".repeat((end < 0 ? sql.length() : end) - start));
      } else {
        mask.append(first);
      }
    }
    return mask.toString();
  }

  /** The same, up to the last code that is no semicolon. */
  static String codeOf(String sql) {
    return StringUtils.stripEnd(of(sql), "; \t\r\n\f");
  }

  private static int endOfQuoted(String sql, int start) {
    char quote = sql.charAt(start);
    boolean escapes = quote != '`' && !isRaw(sql, start);
    int index = start + 1;
    while (index < sql.length() && sql.charAt(index) != quote) {
      index += escapes && sql.charAt(index) == '\\' ? 2 : 1;
    }
    return Math.min(index + 1, sql.length());
  }

  private static boolean isRaw(String sql, int quote) {
    return sql.regionMatches(true, quote - 1, "r", 0, 1)
        && (quote == 1 || !Character.isJavaIdentifierPart(sql.charAt(quote - 2)));
  }

  /** Negative if it has no end. Spark's block comments nest. */
  static int endOfComment(String sql, int start) {
    int depth = 1;
    int index = start + 2;
    while (index < sql.length() && depth > 0) {
      if (sql.startsWith("/*", index)) {
        depth++;
        index += 2;
      } else if (sql.startsWith("*/", index)) {
        depth--;
        index += 2;
      } else {
        index++;
      }
    }
    return depth == 0 ? index : -1;
  }
}
