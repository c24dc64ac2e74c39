package io.sluice.view;

import io.sluice.catalyst.Plans;
import io.sluice.interop.Scala;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.objects.AssertNotNull;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationDef;
import org.apache.spark.sql.catalyst.plans.logical.EventTimeWatermark;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.ResolvedHint;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataType$;
import org.apache.spark.sql.types.NumericType;
import scala.PartialFunction;

/**
 * Brings an analyzed plan up to date: it lists folders again, repeats Sluice's reads, and swaps
 * each view for its present definition. Columns are matched by name and keep their ids.
 */
record ViewRebinding(SparkSession session, ViewPlan.Reader reader) {
  /** They find their input's columns by id, and keep no copy of its shape. */
  private static final List<Class<?>> ADAPTABLE =
      List.of(
          Project.class,
          Filter.class,
          Aggregate.class,
          Join.class,
          Sort.class,
          GlobalLimit.class,
          LocalLimit.class,
          SubqueryAlias.class,
          ResolvedHint.class,
          RepartitionOperation.class,
          EventTimeWatermark.class);

  /** Whether the operators above a node can take other columns from it, other types, and NULLs. */
  private record Leeway(boolean columns, boolean types, boolean nulls) {
    Leeway below(LogicalPlan node) {
      boolean adaptable = ADAPTABLE.stream().anyMatch(type -> type.isInstance(node));
      return new Leeway(
          node instanceof Project || node instanceof Aggregate || (columns && adaptable),
          types
              && adaptable
              && Scala.list(node.expressions()).stream().noneMatch(Leeway::storesTypes),
          nulls
              && !(node instanceof CTERelationDef || node instanceof Expand)
              && node.subqueries().isEmpty());
    }

    private static boolean storesTypes(Expression expression) {
      return Stream.of(
              TreePattern.PLAN_EXPRESSION(),
              TreePattern.SCALA_UDF(),
              TreePattern.PYTHON_UDF(),
              TreePattern.LAMBDA_FUNCTION(),
              TreePattern.WITH_EXPRESSION())
          .anyMatch(expression::containsPattern);
    }
  }

  /** Throws {@link IllegalArgumentException}, with the reason, if a view no longer fits. */
  LogicalPlan apply(LogicalPlan plan) {
    return rebind(plan, new Leeway(true, true, true));
  }

  private LogicalPlan rebind(LogicalPlan node, Leeway leeway) {
    Optional<String> view = ViewPlan.markedBy(node);
    if (view.isPresent()) {
      Dataset<Row> rows = reader.read(session, view.get(), node.isStreaming());
      return node.withNewChildren(Scala.seq(List.of(replace(node, rows, view.get(), leeway))));
    }
    Optional<RepeatableRead> read = RepeatableRead.at(node);
    if (read.isPresent()) {
      return replace(node, read.get().again().apply(session), read.get().source(), leeway);
    }
    Leeway below = leeway.below(node);
    LogicalPlan rebound =
        FileListings.renew(session, node).mapChildren(child -> rebind(child, below));
    if (below.types() && !rebound.fastEquals(node)) {
      return retype(rebound);
    }
    return rebound.transformExpressionsUp(
        Plans.<Expression>everyNode(
            part ->
                part instanceof SubqueryExpression subquery
                    ? subquery.withNewPlan(rebind(subquery.plan(), new Leeway(false, false, false)))
                    : part));
  }

  private static LogicalPlan replace(
      LogicalPlan marker, Dataset<Row> rows, String source, Leeway leeway) {
    LogicalPlan current = Plans.of(rows);
    List<Attribute> before = Scala.list(marker.output());
    List<Attribute> now = Scala.list(current.output());
    List<NamedExpression> columns = new ArrayList<>();
    if (leeway.columns()) {
      for (Attribute column : now) {
        columns.add(
            namesake(column, before)
                .map(old -> inPlaceOf(old, column, source, leeway))
                .orElse(column));
      }
    } else {
      for (Attribute old : before) {
        Attribute column = namesake(old, now).orElse(null);
        if (column == null) {
          throw new IllegalArgumentException(
              "'%s' no longer has column '%s'".formatted(source, old.name()));
        }
        columns.add(inPlaceOf(old, column, source, leeway));
      }
    }
    return new Project(Scala.seq(columns), current);
  }

  private static Optional<Attribute> namesake(Attribute column, List<Attribute> among) {
    return among.stream().filter(other -> other.name().equalsIgnoreCase(column.name())).findFirst();
  }

  private static NamedExpression inPlaceOf(
      Attribute old, Attribute column, String source, Leeway leeway) {
    DataType from = column.dataType();
    DataType to = old.dataType();
    // Fields of a struct are read by position, so only a simple type may change.
    boolean simple = isSimple(from) && isSimple(to);
    Expression value = column;
    if (!DataType$.MODULE$.equalsIgnoreCompatibleNullability(from, to)
        && !(simple && leeway.types())) {
      if (!simple || !Cast.canUpCast(from, to)) {
        throw new IllegalArgumentException(
            "column '%s' of '%s' was %s, and is now %s"
                .formatted(old.name(), source, to.sql(), from.sql()));
      }
      value = new Cast(column, to, Scala.none(), EvalMode.ANSI());
    }
    if (column.nullable() && !old.nullable() && !leeway.nulls()) {
      value = new AssertNotNull(value, Scala.seq(List.of(old.name())));
    }
    return new Alias(
        value, old.name(), old.exprId(), Scala.seq(List.of()), Scala.none(), Scala.seq(List.of()));
  }

  private static boolean isSimple(DataType type) {
    return type instanceof AtomicType;
  }

  /** Gives each reference the type that its column has now, and lets the analyzer add casts. */
  private LogicalPlan retype(LogicalPlan node) {
    Map<ExprId, Attribute> input = new HashMap<>();
    for (LogicalPlan child : Scala.list(node.children())) {
      Scala.list(child.output()).forEach(column -> input.put(column.exprId(), column));
    }
    Scala.list(node.expressions()).forEach(expression -> checkUses(expression, input));
    PartialFunction<Expression, Expression> current = Plans.everyNode(part -> retype(part, input));
    LogicalPlan retyped = node.mapExpressions(expression -> expression.transformUp(current));
    return retyped.resolved() ? retyped : Plans.of(Plans.frame(session, retyped));
  }

  private static Expression retype(Expression part, Map<ExprId, Attribute> input) {
    if (!(part instanceof AttributeReference reference)) {
      return part;
    }
    Attribute column = input.getOrDefault(reference.exprId(), reference);
    return reference.withDataType(column.dataType()).withNullability(column.nullable());
  }

  /**
   * The analyzer chose operators and casts for the old types. They hold for another kind of number,
   * unless such a cast would cut it short; any other change may only be passed along.
   */
  private static void checkUses(Expression expression, Map<ExprId, Attribute> input) {
    Scala.list(expression.children()).forEach(child -> checkUses(child, input));
    if (expression instanceof NamedExpression || expression instanceof SortOrder) {
      return;
    }
    for (Attribute old : Scala.list(expression.references().toSeq())) {
      DataType now = input.getOrDefault(old.exprId(), old).dataType();
      boolean holds =
          now instanceof NumericType
              && old.dataType() instanceof NumericType
              && !(expression instanceof Cast cast
                  && cast.getTagValue(Cast.USER_SPECIFIED_CAST()).isEmpty()
                  && !Cast.canUpCast(now, cast.dataType()));
      if (!holds && !now.sameType(old.dataType())) {
        throw new IllegalArgumentException(
            "it computes with column '%s', which was %s, and is now %s"
                .formatted(old.name(), old.dataType().sql(), now.sql()));
      }
    }
  }
}
