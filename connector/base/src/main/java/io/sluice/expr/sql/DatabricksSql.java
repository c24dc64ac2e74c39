package io.sluice.expr.sql;

import io.sluice.name.Names;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.Token;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.AggregationClauseContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.CastByColonContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.CastContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.FunctionCallContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.FunctionNameContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.NamedExpressionContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.ParenthesizedExpressionContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.SemiStructuredExtractContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.SingleExpressionContext;

/**
 * Translates SQL as it is written for Databricks into Spark's: QUALIFY, JSON paths, {@code ?::} and
 * the other names of functions. All else stays as it was written.
 */
public final class DatabricksSql {
  /** Stands for {@code value:path}. Its arguments are the value and the path's text. */
  public static final String PATH_FUNCTION = "sluice_json_path";

  private final String sql;
  private final Functions functions;
  private final boolean namesResult;

  /** What a session knows. Its own function comes before one of Databricks with the same name. */
  public interface Functions {
    /** Built in, temporary or of the current schema. */
    boolean exists(String name);

    /** Whether it is a built-in aggregate. */
    boolean isAggregate(String name);
  }

  /** A text that Spark could not run. */
  public static final class Untranslatable extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    Untranslatable(String problem) {
      super(problem);
    }
  }

  private DatabricksSql(String sql, Functions functions, boolean namesResult) {
    this.sql = sql;
    this.functions = functions;
    this.namesResult = namesResult;
  }

  /** A text with a syntax error is left for Spark to report. */
  public static String statement(String sql, Functions functions) {
    return mayDiffer(sql)
        ? new DatabricksSql(sql, functions, true).translate(new SqlParseTree(sql))
        : sql;
  }

  /**
   * The same for one expression.
   *
   * @param isColumn whether a path gives its last field's name to the result
   */
  public static String expression(String sql, Functions functions, boolean isColumn) {
    return mayDiffer(sql)
        ? new DatabricksSql(sql, functions, isColumn).translate(SqlParseTree.ofExpression(sql))
        : sql;
  }

  /** Most texts need no second parse. */
  private static boolean mayDiffer(String sql) {
    boolean[] found = {false};
    SqlLexer.scan(
        sql,
        token ->
            found[0] |=
                token.is(":")
                    || token.is("?")
                    || token.is("QUALIFY")
                    || token.is("'schemaLocationKey'")
                    || token.is("\"schemaLocationKey\"")
                    || DatabricksFunctions.isForeign(token.text())
                    || DatabricksFunctions.synonymOf(token.text().toLowerCase(Locale.ROOT))
                        .isPresent());
    return found[0];
  }

  private String translate(SqlParseTree tree) {
    ParserRuleContext root = tree.root().orElse(null);
    if (root == null) {
      // Spark would blame the first piece of Databricks' syntax, which is not at fault.
      if (tree.mistakeAfterDatabricksSyntax().isPresent()) {
        throw new Untranslatable(syntaxError(tree.mistakeAfterDatabricksSyntax().get()));
      }
      return sql;
    }
    for (String name : DatabricksFunctions.namesIn(tree).toList()) {
      if (DatabricksFunctions.isForeign(name) && !functions.exists(name)) {
        throw new Untranslatable(DatabricksFunctions.problem(name));
      }
    }
    return withChildren(root, 0, sql.length(), this::text);
  }

  private String syntaxError(Token token) {
    int start = Math.min(token.getStartIndex(), sql.length());
    String found = sql.substring(start, Math.max(start, token.getStopIndex() + 1));
    // A string may hold a password.
    boolean isString = found.endsWith("'") || found.endsWith("\"");
    return "syntax error at %s, in line %d of the SQL"
        .formatted(
            found.isEmpty() ? "the end of a clause" : isString ? "a string" : "'" + found + "'",
            1 + sql.substring(0, start).chars().filter(each -> each == '\n').count());
  }

  Functions functions() {
    return functions;
  }

  /** A part of the tree in Spark's SQL. */
  String text(ParserRuleContext rule) {
    return text(rule, this::text);
  }

  /** The same, with the given texts for its children. */
  String text(ParserRuleContext rule, Function<ParserRuleContext, String> children) {
    Optional<String> qualified = QualifyRewrite.of(rule, this);
    if (qualified.isPresent()) {
      return qualified.get();
    }
    if (rule instanceof SemiStructuredExtractContext extract) {
      return " %s(%s, %s)"
          .formatted(
              PATH_FUNCTION, children.apply(extract.col), Names.literal(written(extract.path)));
    }
    if (rule instanceof CastByColonContext cast
        && sql.charAt(cast.DOUBLE_COLON().getSymbol().getStartIndex() - 1) == '?') {
      return " try_cast(%s AS %s)"
          .formatted(children.apply(cast.primaryExpression()), written(cast.dataType()));
    }
    if (rule instanceof FunctionCallContext call
        && call.functionName().getText().equals("FROM_JSON")
        && call.argument.size() == 3
        && call.argument.get(2).getText().contains("SCHEMALOCATIONKEY")
        && call.argument.get(1).getText().equals("NULL")) {
      throw new Untranslatable(
          "this version does not support Databricks' schemaLocationKey, so from_json needs a"
              + " schema");
    }
    if (rule instanceof FunctionNameContext && rule.getParent() instanceof FunctionCallContext) {
      String name = written(rule).toLowerCase(Locale.ROOT);
      Optional<String> synonym = DatabricksFunctions.synonymOf(name);
      return synonym.isPresent() && !functions.exists(name) ? synonym.get() : written(rule);
    }
    String text = withChildren(rule, startOf(rule), endOf(rule), children);
    if (rule instanceof NamedExpressionContext named
        && named.getChildCount() == 1
        && !(named.getParent() instanceof AggregationClauseContext)
        && (namesResult || !(named.getParent() instanceof SingleExpressionContext))) {
      return text + nameOfPath(named).map(name -> " AS " + Names.quoted(name)).orElse("");
    }
    return text;
  }

  /** A path has its last field's name, also inside casts. */
  Optional<String> nameOfPath(ParserRuleContext expression) {
    ParserRuleContext inner = expression;
    while (!(inner instanceof SemiStructuredExtractContext extract)) {
      boolean keepsName =
          inner.getChildCount() == 1
              || inner instanceof CastByColonContext
              || inner instanceof CastContext
              || inner instanceof ParenthesizedExpressionContext;
      inner = keepsName ? inner.getRuleContext(ParserRuleContext.class, 0) : null;
      if (inner == null) {
        return Optional.empty();
      }
    }
    return JsonPath.parse(written(extract.path)).lastField();
  }

  /** The text between two offsets, with other texts for the rule's children that lie there. */
  String withChildren(
      ParserRuleContext rule, int start, int end, Function<ParserRuleContext, String> children) {
    StringBuilder text = new StringBuilder();
    int copied = start;
    for (ParserRuleContext child : rule.getRuleContexts(ParserRuleContext.class)) {
      if (child.getChildCount() > 0
          && startOf(child) >= copied
          && startOf(child) < endOf(child)
          && endOf(child) <= end) {
        text.append(sql, copied, startOf(child)).append(children.apply(child));
        copied = endOf(child);
      }
    }
    return text.append(sql, copied, end).toString();
  }

  String written(ParserRuleContext rule) {
    return sql.substring(startOf(rule), endOf(rule));
  }

  static int startOf(ParserRuleContext rule) {
    return rule.getStart().getStartIndex();
  }

  static int endOf(ParserRuleContext rule) {
    return rule.getStop().getStopIndex() + 1;
  }
}
