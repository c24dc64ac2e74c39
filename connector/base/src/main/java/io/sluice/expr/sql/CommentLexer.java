package io.sluice.expr.sql;

import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.Token;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;

/**
 * Spark's lexer, but it finds the end of a bracketed comment by counting. The grammar's own rule
 * takes minutes for a few thousand levels of nesting.
 */
final class CommentLexer extends SqlBaseLexer {
  private final String sql;
  private int deepest;

  CommentLexer(String sql) {
    super(CharStreams.fromString(sql));
    this.sql = sql;
    removeErrorListeners();
  }

  /** How many comments were open at most, in the tokens so far. */
  int deepest() {
    return deepest;
  }

  @Override
  public Token nextToken() {
    int start = _input.index();
    if (!opensComment(start)) {
      return super.nextToken();
    }
    int end = start;
    int depth = 0;
    do {
      int change = opensComment(end) ? 1 : sql.startsWith("*/", end) ? -1 : 0;
      depth += change;
      deepest = Math.max(deepest, depth);
      end += change == 0 ? 1 : 2;
    } while (depth > 0 && end < sql.length());
    has_unclosed_bracketed_comment |= depth > 0;
    _input.seek(end);
    int type = getTokenType("BRACKETED_COMMENT");
    return _factory.create(_tokenFactorySourcePair, type, null, HIDDEN, start, end - 1, 0, 0);
  }

  /** A hint is none. */
  private boolean opensComment(int offset) {
    return sql.startsWith("/*", offset) && !sql.startsWith("/*+", offset);
  }
}
