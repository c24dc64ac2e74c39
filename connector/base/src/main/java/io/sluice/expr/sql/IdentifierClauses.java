package io.sluice.expr.sql;

import io.sluice.error.Limit;
import io.sluice.expr.sql.SqlLexer.Kind;
import io.sluice.expr.sql.SqlLexer.Token;
import io.sluice.name.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Puts the name itself in the place of {@code IDENTIFIER('a' || '.b')}, so that it is found like
 * any other. A clause that is not made of strings is left to Spark.
 */
public final class IdentifierClauses {
  private final List<Token> tokens = new ArrayList<>();
  private int next;
  private int depth;

  private IdentifierClauses(String sql) {
    SqlLexer.scan(sql, tokens::add);
  }

  /** All else stays on its line. */
  public static String folded(String sql) {
    if (!sql.toUpperCase(Locale.ROOT).contains("IDENTIFIER")) {
      return sql;
    }
    IdentifierClauses clauses = new IdentifierClauses(sql);
    SqlEdits edits = new SqlEdits();
    for (int index = 0; index < clauses.tokens.size(); index++) {
      Token first = clauses.tokens.get(index);
      clauses.next = index + 1;
      clauses.depth = 0;
      StringBuilder text = new StringBuilder();
      if (first.is("IDENTIFIER")
          && clauses.accept("(")
          && clauses.readText(text)
          && clauses.accept(")")) {
        int end = clauses.tokens.get(clauses.next - 1).end();
        quoted(text.toString()).ifPresent(name -> edits.put(first.start(), end, name));
      }
    }
    return edits.applyTo(sql);
  }

  /** Strings side by side, or joined by bars or by {@code concat}. */
  private boolean readText(StringBuilder text) {
    do {
      if (accept("concat")) {
        if (!accept("(") || ++depth > Limit.EXPRESSION.most()) {
          return false;
        }
        do {
          if (!readText(text)) {
            return false;
          }
        } while (accept(","));
        depth--;
        if (!accept(")")) {
          return false;
        }
      } else if (atString()) {
        text.append(tokens.get(next++).value());
      } else {
        return false;
      }
    } while (accept("||") || atString());
    return true;
  }

  /** Empty if the text is no name. */
  private static Optional<String> quoted(String name) {
    List<Token> parts = new IdentifierClauses(name).tokens;
    List<DottedName> names = DottedName.outside(List.of(), parts);
    return names.size() == 1
            && names.get(0).tokens().size() * 2 - 1 == parts.size()
            && names.get(0).tokens().stream().allMatch(Token::isName)
        ? Optional.of(
            names.get(0).parts().stream().map(Names::quoted).collect(Collectors.joining(".")))
        : Optional.empty();
  }

  private boolean atString() {
    return next < tokens.size() && tokens.get(next).kind() == Kind.STRING;
  }

  private boolean accept(String text) {
    boolean isNext = next < tokens.size() && tokens.get(next).is(text);
    next += isNext ? 1 : 0;
    return isNext;
  }
}
