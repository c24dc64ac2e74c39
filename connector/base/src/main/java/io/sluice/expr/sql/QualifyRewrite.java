package io.sluice.expr.sql;

import static io.sluice.expr.sql.DatabricksSql.endOf;
import static io.sluice.expr.sql.DatabricksSql.startOf;

import io.sluice.name.Names;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.antlr.v4.runtime.ParserRuleContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.AggregationClauseContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.Any_valueContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.BooleanExpressionContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.ColumnReferenceContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.ExpressionContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.FirstContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.FunctionCallContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.LambdaContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.LastContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.NamedExpressionContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.NamedWindowContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.PrimaryExpressionContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.QueryContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.QueryOrganizationContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.RegularQuerySpecificationContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.SelectClauseContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.SetOperationContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.StarContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.ValueExpressionContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.WindowDefContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.WindowRefContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.WindowSpecContext;
import org.jspecify.annotations.Nullable;

/**
 * Writes a SELECT with QUALIFY as a chain of pipes. The query itself also selects each value that
 * the condition and ORDER BY need. The pipes compute the condition with its windows, filter, drop
 * the added columns and apply DISTINCT. Unlike subqueries, they keep {@code _metadata} in reach.
 *
 * <p>In the condition a column of the input comes before an alias of its name, as in Spark 4.2's
 * own QUALIFY. An alias comes first if grouping has hidden the column, or if it is a window's
 * result and stands outside any window.
 */
final class QualifyRewrite {
  private static final String KEPT = "__sluice_qualify";

  private final RegularQuerySpecificationContext query;
  private final DatabricksSql sql;
  private final List<NamedExpressionContext> items;

  /** The added columns' names, by their SQL. */
  private final Map<String, String> added = new LinkedHashMap<>();

  private QualifyRewrite(RegularQuerySpecificationContext query, DatabricksSql sql) {
    this.query = query;
    this.sql = sql;
    this.items = query.selectClause().namedExpressionSeq().namedExpression();
  }

  /** Empty unless the rule is such a SELECT, alone or with its ORDER BY. */
  static Optional<String> of(ParserRuleContext rule, DatabricksSql sql) {
    if (rule instanceof RegularQuerySpecificationContext query && hasQualify(query)) {
      return Optional.of(new QualifyRewrite(query, sql).write(null));
    }
    if (rule instanceof QueryContext whole
        && innermost(whole.queryTerm()) instanceof RegularQuerySpecificationContext query
        && hasQualify(query)
        && whole.queryOrganization().getChildCount() > 0) {
      return Optional.of(
          sql.withChildren(whole, startOf(whole), startOf(query), sql::text)
              + new QualifyRewrite(query, sql).write(whole.queryOrganization()));
    }
    return Optional.empty();
  }

  private static boolean hasQualify(RegularQuerySpecificationContext query) {
    return query.windowClause() != null
        && lastWindowOf(query).name.getText().equals(DatabricksTokens.QUALIFY);
  }

  private static NamedWindowContext lastWindowOf(RegularQuerySpecificationContext query) {
    List<NamedWindowContext> windows = query.windowClause().namedWindow();
    return windows.get(windows.size() - 1);
  }

  private String write(@Nullable QueryOrganizationContext order) {
    NamedWindowContext clause = lastWindowOf(query);
    WindowDefContext window = (WindowDefContext) clause.windowSpec();
    ExpressionContext condition = window.sortItem(0).expression();
    if (endOf(condition) != endOf(clause)) {
      throw new DatabricksSql.Untranslatable("QUALIFY takes one condition");
    }
    if (!hasWindow(condition) && !hasWindow(query.selectClause())) {
      throw new DatabricksSql.Untranslatable(
          "QUALIFY needs a window function, in its condition or in the SELECT list");
    }
    SelectClauseContext select = query.selectClause();
    boolean isDistinct =
        select.setQuantifier() != null && select.setQuantifier().DISTINCT() != null;
    String test = outside(condition, aliases(item -> hasWindow(item) || isGroupedAway(item)));
    String ordering = order == null ? "" : "\n" + ordering(order, isDistinct);

    StringBuilder inner = new StringBuilder();
    inner.append(
        sql.text(select, part -> part.equals(select.setQuantifier()) ? "" : sql.text(part)));
    added.forEach((value, name) -> inner.append(", %s AS %s".formatted(value, name)));
    inner.append(sql.withChildren(query, endOf(select), startOf(query.windowClause()), sql::text));
    inner.append(
        sql.withChildren(
            query.windowClause(), startOf(query.windowClause()), startOf(clause), sql::text));
    List<String> dropped = new ArrayList<>(added.values());
    dropped.add(KEPT);
    String piped =
        "%s |> SELECT *, (%s) AS %s |> WHERE %s |> SELECT %s* EXCEPT (%s) "
            .formatted(
                inner, test, KEPT, KEPT, isDistinct ? "DISTINCT " : "", String.join(", ", dropped));
    return order == null && !isOperand() ? piped : "(%s)%s ".formatted(piped, ordering);
  }

  /** Of a set operation, which binds more tightly than a pipe. */
  private boolean isOperand() {
    ParserRuleContext outer = query.getParent();
    while (outer.getChildCount() == 1 && !(outer instanceof QueryContext)) {
      outer = outer.getParent();
    }
    return outer instanceof SetOperationContext;
  }

  /** After DISTINCT there are only the selected values to order by. */
  private String ordering(QueryOrganizationContext order, boolean isDistinct) {
    Set<String> aliases = aliases(item -> true);
    aliases.add("all");
    items.forEach(
        item -> columnOf(item).ifPresent(name -> aliases.add(name.toLowerCase(Locale.ROOT))));
    return isDistinct ? selectedOnly(order) : outside(order, aliases);
  }

  private String selectedOnly(ParserRuleContext part) {
    for (NamedExpressionContext item : items) {
      if (part instanceof ExpressionContext && part.getText().equals(item.expression().getText())) {
        Optional<String> name = aliasOf(item).or(() -> columnOf(item));
        if (name.isPresent()) {
          return Names.quoted(name.get());
        }
      }
    }
    return sql.text(part, this::selectedOnly);
  }

  /**
   * A part as the pipes can compute it.
   *
   * @param selected the names that mean a column of the SELECT list, or a lambda's parameter
   */
  private String outside(ParserRuleContext part, Set<String> selected) {
    if (part instanceof QueryContext) {
      return sql.text(part);
    }
    if (part instanceof WindowRefContext reference) {
      return windowNamed(reference, new HashSet<>())
          .map(window -> " " + outside(window, selected))
          .orElse(sql.written(part));
    }
    if (isValue(part) && needsInput(part) && !staysOutside(part, selected) && maySelect(part)) {
      // The gaps keep the name apart from the word before it, as in NOT(a).
      return " " + added.computeIfAbsent(sql.text(part), first -> KEPT + "_" + added.size()) + " ";
    }
    Set<String> names = new HashSet<>(selected);
    if (part instanceof LambdaContext lambda) {
      lambda.identifier().forEach(parameter -> names.add(keyOf(parameter)));
    } else if (part instanceof FunctionCallContext call && call.OVER() != null) {
      // As in the SELECT list, a window reads the column that another window's alias hides.
      names.removeAll(aliases(item -> hasWindow(item) && !isGroupedAway(item)));
    }
    return sql.text(part, child -> outside(child, names));
  }

  private Optional<WindowSpecContext> windowNamed(WindowRefContext reference, Set<String> seen) {
    String name = keyOf(reference.name);
    for (NamedWindowContext window : query.windowClause().namedWindow()) {
      if (keyOf(window.name).equals(name) && seen.add(name)) {
        return window.windowSpec() instanceof WindowRefContext next
            ? windowNamed(next, seen)
            : Optional.of(window.windowSpec());
      }
    }
    return Optional.empty();
  }

  private static boolean isValue(ParserRuleContext part) {
    ParserRuleContext inner = innermost(part);
    return (part instanceof BooleanExpressionContext
            || part instanceof ValueExpressionContext
            || part instanceof PrimaryExpressionContext)
        && !(inner instanceof LambdaContext)
        && !(inner instanceof StarContext);
  }

  /** A constant stays where it is, since functions such as lag need one. */
  private boolean needsInput(ParserRuleContext part) {
    return has(
        part,
        inner ->
            inner instanceof ColumnReferenceContext
                || inner instanceof StarContext
                || inner instanceof QueryContext
                || isAggregate(inner));
  }

  private boolean staysOutside(ParserRuleContext part, Set<String> selected) {
    if (part instanceof QueryContext || isAggregate(part)) {
      return false;
    }
    return part instanceof WindowSpecContext
        || (part instanceof ColumnReferenceContext && selected.contains(keyOf(part)))
        || childrenOf(part).stream().anyMatch(child -> staysOutside(child, selected));
  }

  /** GROUP BY ALL would group by any other value that is selected. */
  private boolean maySelect(ParserRuleContext part) {
    AggregationClauseContext groups = query.aggregationClause();
    return groups == null
        || !groups.getText().equals("GROUPBYALL")
        || isAggregate(part)
        || items.stream().anyMatch(item -> item.expression().getText().equals(part.getText()));
  }

  private boolean isAggregate(ParserRuleContext part) {
    return part instanceof FirstContext
        || part instanceof LastContext
        || part instanceof Any_valueContext
        || (part instanceof FunctionCallContext call
            && call.OVER() == null
            && sql.functions().isAggregate(keyOf(call.functionName())));
  }

  private static boolean hasWindow(ParserRuleContext part) {
    return has(part, WindowSpecContext.class::isInstance);
  }

  /** Whether grouping hides a column that has the item's alias for its name. */
  private boolean isGroupedAway(NamedExpressionContext item) {
    String name = aliasOf(item).orElse("").toLowerCase(Locale.ROOT);
    AggregationClauseContext groups = query.aggregationClause();
    return groups != null
        && childrenOf(groups).stream()
            .map(QualifyRewrite::innermost)
            .noneMatch(key -> keyOf(key).equals(name));
  }

  private Set<String> aliases(Predicate<NamedExpressionContext> chosen) {
    Set<String> names = new HashSet<>();
    for (NamedExpressionContext item : items) {
      if (chosen.test(item)) {
        aliasOf(item).ifPresent(name -> names.add(name.toLowerCase(Locale.ROOT)));
      }
    }
    return names;
  }

  private Optional<String> aliasOf(NamedExpressionContext item) {
    return item.name == null
        ? sql.nameOfPath(item)
        : Optional.of(Names.unquoted(sql.written(item.name)));
  }

  /** The last part of a name such as {@code t.id}. */
  private Optional<String> columnOf(NamedExpressionContext item) {
    List<SqlLexer.Token> tokens = new ArrayList<>();
    SqlLexer.scan(sql.written(item), tokens::add);
    List<DottedName> names = DottedName.outside(List.of(), tokens);
    boolean isName =
        names.size() == 1 && tokens.size() > 1 && names.get(0).tokens().size() * 2 > tokens.size();
    return isName ? Optional.of(tokens.get(tokens.size() - 1).value()) : Optional.empty();
  }

  private String keyOf(ParserRuleContext name) {
    return Names.unquoted(sql.written(name)).toLowerCase(Locale.ROOT);
  }

  /** It does not look into subqueries. */
  private static boolean has(ParserRuleContext part, Predicate<ParserRuleContext> wanted) {
    return wanted.test(part)
        || (!(part instanceof QueryContext)
            && childrenOf(part).stream().anyMatch(child -> has(child, wanted)));
  }

  /** Below the rules that only hold one other. */
  private static ParserRuleContext innermost(ParserRuleContext part) {
    ParserRuleContext inner = part;
    while (inner.getChildCount() == 1 && inner.getChild(0) instanceof ParserRuleContext only) {
      inner = only;
    }
    return inner;
  }

  private static List<ParserRuleContext> childrenOf(ParserRuleContext part) {
    return part.getRuleContexts(ParserRuleContext.class);
  }
}
