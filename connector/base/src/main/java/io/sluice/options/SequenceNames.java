package io.sluice.options;

import io.sluice.error.Limit;
import io.sluice.expr.sql.SqlLexer;
import io.sluice.expr.sql.SqlLexer.Kind;
import io.sluice.expr.sql.SqlLexer.Token;
import io.sluice.expr.sql.SqlMask;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Names a sequence by its SQL, so that spacing, case, comments and quotes change nothing. */
final class SequenceNames {
  private SequenceNames() {}

  /**
   * One name for each part, with or without STRUCT and parentheses around them.
   *
   * @throws IllegalArgumentException if a quote or a parenthesis has no partner
   */
  static List<String> of(String text) {
    List<Token> tokens = new ArrayList<>();
    SqlLexer.scan(text, tokens::add);
    if (SqlMask.depthOf(text) > Limit.EXPRESSION.most()) {
      throw new IllegalArgumentException("it has too many levels of parentheses or comments");
    }
    return partsOf(tokens).stream().map(SequenceNames::nameOf).toList();
  }

  private static List<List<Token>> partsOf(List<Token> sql) {
    List<List<Token>> parts = new ArrayList<>();
    int opening = !sql.isEmpty() && sql.get(0).is("STRUCT") ? 1 : 0;
    boolean isWrapped = opening < sql.size() && sql.get(opening).is("(");
    int start = 0;
    int depth = 0;
    for (int index = 0; index < sql.size() && depth >= 0; index++) {
      Token token = sql.get(index);
      depth += token.is("(") || token.kind() == Kind.UNCLOSED ? 1 : token.is(")") ? -1 : 0;
      isWrapped &= depth > 0 || index < opening || index == sql.size() - 1;
      if (depth == 0 && token.is(",")) {
        parts.add(sql.subList(start, index));
        start = index + 1;
      }
    }
    if (depth != 0) {
      throw new IllegalArgumentException("a quote, a comment or a parenthesis has no partner");
    }
    if (start < sql.size()) {
      parts.add(sql.subList(start, sql.size()));
    }
    return isWrapped ? partsOf(sql.subList(opening + 1, sql.size() - 1)) : parts;
  }

  private static String nameOf(List<Token> tokens) {
    StringBuilder name = new StringBuilder();
    boolean isAfterWord = false;
    for (Token token : tokens) {
      boolean isWord = token.kind() != Kind.SYMBOL;
      name.append(isAfterWord && isWord ? " " : "")
          // A string keeps its case, but may hold a secret, and the name is stored.
          .append(
              token.kind() == Kind.STRING
                  ? "'#%x'".formatted(token.value().hashCode())
                  : token.value().toLowerCase(Locale.ROOT));
      isAfterWord = isWord;
    }
    return name.toString();
  }
}
