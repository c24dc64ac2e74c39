package io.sluice.expr.sql;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import org.antlr.v4.runtime.CommonToken;
import org.antlr.v4.runtime.Token;

/**
 * Changes the tokens of Databricks' own syntax into some that Spark's grammar takes in the same
 * place. Every token keeps its offsets, so the tree leads back to the text as it was written.
 *
 * <p>{@code QUALIFY c} becomes a last named window, {@code AS (ORDER BY c)}; {@code [*]} becomes an
 * index, and {@code ?::} a plain cast.
 */
final class DatabricksTokens {
  /** No name in a text can be this, since those are in upper case here. */
  static final String QUALIFY = "qualify";

  private static final Set<String> BEFORE_OPERAND =
      Set.of(
          ("SELECT AS FROM JOIN BY ON WHERE HAVING QUALIFY AND OR NOT CASE WHEN THEN ELSE IN LIKE"
                  + " RLIKE BETWEEN")
              .split(" "));
  private static final Set<String> AFTER_QUALIFY =
      Set.of("LIMIT", "OFFSET", "UNION", "EXCEPT", "MINUS", "INTERSECT", "WINDOW");

  private final List<Token> tokens;
  private final List<Token> changed = new ArrayList<>();

  /** How far the query in the innermost parentheses has come. */
  private enum Clause {
    SELECT,
    FROM,
    WINDOW,
    QUALIFY
  }

  private DatabricksTokens(List<Token> tokens) {
    this.tokens = tokens;
  }

  /** Without gaps and comments. The last is the end of the text. */
  static List<Token> plain(String sql) {
    List<Token> tokens = new ArrayList<>();
    CommentLexer lexer = SqlLexer.ofSpark(sql);
    Token token;
    do {
      token = lexer.nextToken();
      if (token.getChannel() != Token.HIDDEN_CHANNEL) {
        tokens.add(token);
      }
    } while (token.getType() != Token.EOF);
    return tokens;
  }

  /** Equal to the given ones if they have nothing of Databricks' own. */
  static List<Token> forSpark(List<Token> plain) {
    return new DatabricksTokens(plain).change();
  }

  private List<Token> change() {
    Deque<Clause> outer = new ArrayDeque<>();
    Clause clause = Clause.SELECT;
    for (int index = 0; index < tokens.size(); index++) {
      Token token = tokens.get(index);
      if (clause == Clause.QUALIFY && endsCondition(index)) {
        insert(")", tokens.get(index - 1).getStopIndex() + 1);
        clause = Clause.SELECT;
      }
      if ((clause == Clause.FROM || clause == Clause.WINDOW) && isQualify(index)) {
        int offset = token.getStartIndex();
        insert(clause == Clause.WINDOW ? ", q" : "WINDOW q", offset);
        ((CommonToken) changed.get(changed.size() - 1)).setText(QUALIFY);
        insert("AS (ORDER BY", offset);
        clause = Clause.QUALIFY;
      } else if (is(index, "*") && is(index - 1, "[") && is(index + 1, "]")) {
        CommonToken number = new CommonToken(token);
        number.setType(plain("0").get(0).getType());
        changed.add(number);
      } else if (isString(index) && is(index + 1, ":") && !isString(index - 1)) {
        // Spark would take the path for a parameter that continues the string.
        insert("(", token.getStartIndex());
        changed.add(token);
        insert(")", token.getStopIndex() + 1);
      } else if (!(is(index, "?") && is(index + 1, "::") && endsOperand(index - 1))) {
        changed.add(token);
      }
      if (is(index, "(")) {
        outer.push(clause);
        clause = Clause.SELECT;
      } else if (is(index, ")") && !outer.isEmpty()) {
        clause = outer.pop();
      } else if (clause != Clause.QUALIFY && !is(index - 1, ".")) {
        clause = after(index, clause);
      }
    }
    return changed;
  }

  private Clause after(int index, Clause clause) {
    if (is(index, "SELECT")) {
      return Clause.SELECT;
    }
    if (is(index, "FROM") && !is(index - 1, "DISTINCT")) {
      return Clause.FROM;
    }
    return clause == Clause.FROM && is(index, "WINDOW") && is(index + 2, "AS")
        ? Clause.WINDOW
        : clause;
  }

  /** The word may also be a column's or a table's name. */
  private boolean isQualify(int index) {
    String next = textAt(index + 1);
    return is(index, "QUALIFY")
        && endsOperand(index - 1)
        && !next.isEmpty()
        && (!isSymbol(next) || "(-+!~".contains(next));
  }

  private boolean endsCondition(int index) {
    String text = textAt(index);
    return Set.of("", ")", ";", "|>").contains(text)
        || ((AFTER_QUALIFY.contains(text) || is(index + 1, "BY")) && endsOperand(index - 1));
  }

  private boolean endsOperand(int index) {
    String text = textAt(index);
    return !text.isEmpty() && !expectsOperand(text);
  }

  static boolean expectsOperand(String text) {
    return isSymbol(text) ? !")]".contains(text) : BEFORE_OPERAND.contains(text);
  }

  private boolean isString(int index) {
    return textAt(index).endsWith("'");
  }

  private static boolean isSymbol(String text) {
    return text.chars().noneMatch(each -> Character.isLetterOrDigit(each) || each == '_')
        && "'\"`".indexOf(text.charAt(0)) < 0;
  }

  /** The new tokens have no length. */
  private void insert(String sql, int offset) {
    List<Token> added = plain(sql);
    for (Token token : added.subList(0, added.size() - 1)) {
      CommonToken copy = new CommonToken(token);
      copy.setText(token.getText());
      copy.setStartIndex(offset);
      copy.setStopIndex(offset - 1);
      changed.add(copy);
    }
  }

  private boolean is(int index, String text) {
    return textAt(index).equals(text);
  }

  private String textAt(int index) {
    return index < 0 || index >= tokens.size() - 1 ? "" : tokens.get(index).getText();
  }
}
