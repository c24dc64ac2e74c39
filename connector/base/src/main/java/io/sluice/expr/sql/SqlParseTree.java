package io.sluice.expr.sql;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.antlr.v4.runtime.BailErrorStrategy;
import org.antlr.v4.runtime.CommonTokenStream;
import org.antlr.v4.runtime.ListTokenSource;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.RecognitionException;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.atn.PredictionMode;
import org.antlr.v4.runtime.misc.ParseCancellationException;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.FunctionNameContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.MultipartIdentifierContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.NamedQueryContext;
import org.jspecify.annotations.Nullable;

/** What Spark's parser finds in a statement. It builds no plan, and so needs no session. */
final class SqlParseTree {
  private static final Pattern PLACEHOLDER = Pattern.compile("\\{[^{}]*}");
  private static final String FUNCTIONS_WITH_FROM = "EXTRACT|TRIM|SUBSTR|SUBSTRING|OVERLAY";

  private final List<MultipartIdentifierContext> names = new ArrayList<>();
  private final List<NamedQueryContext> commonTables = new ArrayList<>();
  private final List<FunctionNameContext> functions = new ArrayList<>();
  private final SqlBaseParser parser;
  private CommonTokenStream tokens;
  private @Nullable ParserRuleContext root;
  private @Nullable Token mistake;
  private @Nullable Token mistakeAfterDatabricksSyntax;

  SqlParseTree(String statement) {
    this(statement, SqlBaseParser::singleStatement);
    if (!isValid()) {
      parseFromClauses();
    }
  }

  private SqlParseTree(String sql, Function<SqlBaseParser, ParserRuleContext> rule) {
    List<Token> plain = DatabricksTokens.plain(withQuotedPlaceholders(sql));
    List<Token> changed = DatabricksTokens.forSpark(plain);
    tokens = streamOf(changed);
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
    if (!parsesWhole(rule, sql) && !changed.equals(plain)) {
      // QUALIFY may have been an alias after all.
      Token first = mistake;
      use(plain);
      if (!parsesWhole(rule, sql)) {
        mistakeAfterDatabricksSyntax = first;
        use(changed);
      }
    }
  }

  static SqlParseTree ofExpression(String sql) {
    return new SqlParseTree(sql, SqlBaseParser::singleExpression);
  }

  /** If not, the lists have parts of several trees, and may have the same text twice. */
  boolean isValid() {
    return root != null;
  }

  Optional<ParserRuleContext> root() {
    return Optional.ofNullable(root);
  }

  /** Where the syntax error is, in a text that Spark alone might stop at earlier. */
  Optional<Token> mistakeAfterDatabricksSyntax() {
    return Optional.ofNullable(mistakeAfterDatabricksSyntax);
  }

  /** The names in calls, also of table functions. */
  List<FunctionNameContext> functions() {
    return functions;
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
    } else if (rule instanceof FunctionNameContext name && rule.exception == null) {
      functions.add(name);
    }
  }

  private static CommonTokenStream streamOf(List<Token> tokens) {
    return new CommonTokenStream(new ListTokenSource(tokens));
  }

  private void use(List<Token> others) {
    tokens = streamOf(others);
    parser.setTokenStream(tokens);
  }

  /** Like Spark, the fast mode first. What double quotes mean depends on the session. */
  private boolean parsesWhole(Function<SqlBaseParser, ParserRuleContext> rule, String sql) {
    return parsesWhole(rule, PredictionMode.SLL, false)
        || parsesWhole(rule, PredictionMode.LL, false)
        || (sql.contains("\"") && parsesWhole(rule, PredictionMode.LL, true));
  }

  private boolean parsesWhole(
      Function<SqlBaseParser, ParserRuleContext> rule,
      PredictionMode mode,
      boolean doubleQuotedNames) {
    parser.getInterpreter().setPredictionMode(mode);
    parser.double_quoted_identifiers = doubleQuotedNames;
    if (parses(0, () -> root = rule.apply(parser))) {
      return true;
    }
    names.clear();
    commonTables.clear();
    functions.clear();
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
      if (!parser.double_quoted_identifiers
          && invalid.getCause() instanceof RecognitionException cause) {
        mistake = cause.getOffendingToken();
      }
      return false;
    }
  }

  /** So that Spark's parser takes {@code {df}} for a name. */
  private static String withQuotedPlaceholders(String sql) {
    StringBuilder quoted = new StringBuilder(sql);
    Matcher placeholder = PLACEHOLDER.matcher(sql.contains("{") ? SqlMask.of(sql) : "");
    while (placeholder.find()) {
      quoted.setCharAt(placeholder.start(), '`');
      quoted.setCharAt(placeholder.end() - 1, '`');
    }
    return quoted.toString();
  }
}
