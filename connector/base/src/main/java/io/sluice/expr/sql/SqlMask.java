package io.sluice.expr.sql;

import org.apache.commons.lang3.StringUtils;

/**
 * Tells SQL's code from its strings, quoted names and comments, so that a pattern can search it.
 */
public final class SqlMask {
  private SqlMask() {}

  /**
   * The text at the same length, with gaps and comments as spaces and all that is quoted as quotes.
   */
  public static String of(String sql) {
    StringBuilder mask = new StringBuilder(sql.length());
    SqlLexer.scan(
        sql,
        token ->
            mask.append(" ".repeat(token.start() - mask.length()))
                .append(
                    switch (token.kind()) {
                      case WORD, SYMBOL, VARIABLE -> token.text();
                      case STRING, QUOTED_NAME, UNCLOSED ->
                          (token.text().startsWith("/*") ? " " : "'").repeat(token.text().length());
                    }));
    return mask.append(" ".repeat(sql.length() - mask.length())).toString();
  }

  /** The same, up to the last code that is no semicolon. */
  public static String codeOf(String sql) {
    return StringUtils.stripEnd(of(sql), "; ");
  }

  /** How many parentheses and brackets, or how many comments, are open at most. */
  public static int depthOf(String sql) {
    String code = of(sql);
    int depth = 0;
    int deepest = SqlLexer.commentDepthOf(sql);
    for (int index = 0; index < code.length(); index++) {
      char next = code.charAt(index);
      if (next == '(' || next == '[') {
        deepest = Math.max(deepest, ++depth);
      } else if (next == ')' || next == ']') {
        depth = Math.max(0, depth - 1);
      }
    }
    return deepest;
  }
}
