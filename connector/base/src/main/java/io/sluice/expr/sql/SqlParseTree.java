package io.sluice.expr.sql;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.antlr.v4.runtime.BailErrorStrategy;
import org.antlr.v4.runtime.CommonTokenStream;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.atn.PredictionMode;
import org.antlr.v4.runtime.misc.ParseCancellationException;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.MultipartIdentifierContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.NamedQueryContext;

/** What Spark's parser finds in a statement. It builds no plan, and so needs no session. */
final class SqlParseTree {
  private static final String FUNCTIONS_WITH_FROM = "EXTRACT|TRIM|SUBSTR|SUBSTRING|OVERLAY";

  private final List<MultipartIdentifierContext> names = new ArrayList<>();
  private final List<NamedQueryContext> commonTables = new ArrayList<>();
  private final CommonTokenStream tokens;
  private final SqlBaseParser parser;
  private final boolean isValid;

  SqlParseTree(String statement) {
    tokens = new CommonTokenStream(SqlLexer.ofSpark(statement));
    parser =
        new SqlBaseParser(tokens) {
          @Override
          public void exitRule() {
            ParserRuleContext rule = getContext();
            super.exitRule();
            note(rule);
          }
        };
    parser.removeErrorListeners();
    parser.setErrorHandler(new BailErrorStrategy());
    // Like Spark, the fast mode first. What double quotes mean depends on the session.
    isValid =
        parsesWhole(PredictionMode.SLL, false)
            || parsesWhole(PredictionMode.LL, false)
            || (statement.contains("\"") && parsesWhole(PredictionMode.LL, true));
    if (!isValid) {
      parseFromClauses();
    }
  }

  /** If not, the lists have parts of several trees, and may have the same text twice. */
  boolean isValid() {
    return isValid;
  }

  /** Of tables and of other things: the parent tells. */
  List<MultipartIdentifierContext> names() {
    return names;
  }

  /** The definitions in WITH clauses. */
  List<NamedQueryContext> commonTables() {
    return commonTables;
  }

  private void note(ParserRuleContext rule) {
    if (rule instanceof MultipartIdentifierContext name
        && rule.exception == null
        && !name.parts.isEmpty()) {
      names.add(name);
    } else if (rule instanceof NamedQueryContext named
        && (rule.exception == null || (named.AS() != null && named.LEFT_PAREN() != null))) {
      commonTables.add(named);
    }
  }

  private boolean parsesWhole(PredictionMode mode, boolean doubleQuotedNames) {
    parser.getInterpreter().setPredictionMode(mode);
    parser.double_quoted_identifiers = doubleQuotedNames;
    if (parses(0, parser::singleStatement)) {
      return true;
    }
    names.clear();
    commonTables.clear();
    return false;
  }

  /**
   * A statement with a syntax error keeps its tables, so that its node stays in its place in the
   * graph and fails there, with Spark's own message.
   */
  private void parseFromClauses() {
    parser.getInterpreter().setPredictionMode(PredictionMode.SLL);
    tokens.fill();
    Deque<String> beforeParentheses = new ArrayDeque<>();
    String previous = "";
    boolean inQuery = false;
    for (Token token : tokens.getTokens()) {
      if (token.getChannel() == Token.HIDDEN_CHANNEL) {
        continue;
      }
      String type = SqlLexer.typeOf(token);
      int index = token.getTokenIndex();
      inQuery |= type.equals("SELECT") || (previous.isEmpty() && type.equals("FROM"));
      switch (type) {
        case "LEFT_PAREN" -> beforeParentheses.push(previous);
        case "RIGHT_PAREN" -> beforeParentheses.poll();
        case "WITH" -> parses(index, parser::ctes);
        case "COMMA" -> {
          tokens.seek(index);
          if (tokens.LT(3).getText().equals("AS")) {
            parses(index + 1, parser::namedQuery);
          }
        }
        case "JOIN" -> parses(index + 1, parser::relationPrimary);
        case "FROM" -> {
          if (inQuery
              && !previous.matches("DISTINCT|DOT")
              && !String.valueOf(beforeParentheses.peek()).matches(FUNCTIONS_WITH_FROM)) {
            parses(index, parser::fromClause);
          }
        }
        default -> {}
      }
      previous = type;
    }
  }

  private boolean parses(int index, Runnable rule) {
    parser.reset();
    tokens.seek(index);
    try {
      rule.run();
      return true;
    } catch (ParseCancellationException | StackOverflowError invalid) {
      return false;
    }
  }
}
