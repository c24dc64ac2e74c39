package io.sluice.rescue;

import static io.sluice.rescue.RescueLineage.outputOf;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.interop.Scala;
import io.sluice.rescue.RescueLineage.RescuedSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataTypes;

/**
 * Stops a query whose filter or join leaves a row out for the NULL of a rescued value, before
 * anything has stored or tested that value. A row that is left out for another reason may go.
 */
record RescueFilters(RescueLineage lineage, RescuedSource source) {
  LogicalPlan guard(LogicalPlan plan) {
    return guard(plan, List.of());
  }

  /** The guard goes below the joins, so that Spark can still make their keys of a WHERE. */
  private LogicalPlan guard(LogicalPlan node, List<Expression> above) {
    if (node instanceof Filter filter) {
      return node.withNewChildren(
          Scala.seq(List.of(guard(filter.child(), before(filter.condition(), above)))));
    }
    if (node instanceof Join join) {
      List<Expression> all =
          join.condition().isDefined() ? before(join.condition().get(), above) : above;
      JoinType type = join.joinType();
      boolean isInner = type instanceof InnerLike;
      boolean dropsLeft =
          isInner || type.equals(LeftSemi$.MODULE$) || type.equals(RightOuter$.MODULE$);
      boolean dropsRight = isInner || type.equals(LeftOuter$.MODULE$);
      return node.withNewChildren(
          Scala.seq(
              List.of(
                  guard(join.left(), dropsLeft ? all : above),
                  guard(join.right(), dropsRight ? all : above))));
    }
    LogicalPlan rows =
        node.withNewChildren(
            Scala.seq(Scala.list(node.children()).stream().map(this::guard).toList()));
    Optional<Attribute> rescued =
        outputOf(node).stream()
            .filter(column -> lineage.carries(column, source))
            .filter(column -> !RescuedColumn.isKept(column.metadata()))
            .findFirst();
    return rescued.isEmpty() ? rows : guarded(rows, rescued.get(), above);
  }

  private LogicalPlan guarded(LogicalPlan input, Attribute rescued, List<Expression> conditions) {
    LogicalPlan rows = input;
    Expression hasNoOtherReason = new IsNotNull(rescued);
    List<Expression> failures = new ArrayList<>();
    for (Expression condition : conditions) {
      Set<Origin> read = lineage.valuesIn(condition, source);
      boolean isKnownHere =
          condition.deterministic()
              && !SubqueryExpression.hasSubquery(condition)
              && condition.references().subsetOf(input.outputSet());
      if (!read.isEmpty()) {
        Expression seesGap = seesGap(rescued, new GapFinder(source, read));
        Expression holds = new EqualNullSafe(condition, Literal.TrueLiteral());
        failures.add(isKnownHere ? new And(seesGap, new Not(holds)) : seesGap);
        if (isKnownHere) {
          hasNoOtherReason = new And(hasNoOtherReason, new Or(seesGap, holds));
        }
      } else if (isKnownHere) {
        rows = new Filter(condition, rows); // Spark prunes no partition by a filter above a guard.
      }
    }
    if (failures.isEmpty()) {
      return input;
    }
    Expression isLost = new And(hasNoOtherReason, failures.stream().reduce(Or::new).orElseThrow());
    return TextFunction.guard(
        rows,
        new If(isLost, rescued, new Literal(null, DataTypes.StringType)),
        refusing(source.column().name()));
  }

  private static Expression seesGap(Attribute rescued, GapFinder read) {
    return new IsNotNull(
        TextFunction.call(
            "sees_gap",
            List.of(rescued),
            texts -> {
              RescuedValues values = RescuedValues.of(texts.get(0));
              return values != null && (values.isUnparsable() || !read.of(values).isEmpty())
                  ? "gap"
                  : null;
            }));
  }

  private static TextFunction.Body refusing(String name) {
    return texts -> {
      RescuedValues rescued = Objects.requireNonNull(RescuedValues.of(texts.get(0)));
      throw Refusals.reading(rescued.file())
          .of(
              ErrorCode.SOURCE_FAILED,
              "%s did not fit, and a filter or a join would leave the record out for that NULL"
                  .formatted(rescued.shown()),
              ("Correct it, or change the column's type. To keep such rows, let them pass with OR"
                      + " %1$s IS NOT NULL, or store the files in a table first. To leave them out,"
                      + " filter by %1$s IS NULL.")
                  .formatted(name));
    };
  }

  /** The parts of an AND, in the order in which they are evaluated. */
  private static List<Expression> before(Expression condition, List<Expression> later) {
    return condition instanceof And both
        ? before(both.left(), before(both.right(), later))
        : Stream.concat(Stream.of(condition), later.stream()).toList();
  }
}
