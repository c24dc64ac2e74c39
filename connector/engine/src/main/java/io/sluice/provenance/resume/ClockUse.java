package io.sluice.provenance.resume;

import io.sluice.catalyst.Plans;
import io.sluice.interop.Scala;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationDef;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationRef;
import org.apache.spark.sql.catalyst.plans.logical.Deduplicate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SetOperation;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.WithCTE;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/**
 * Follows the clock through a query. One that only stamps its rows with it gives the same rows at
 * any time; one that filters, joins or groups by it does not.
 */
final class ClockUse {
  private static final Predicate<Expression> RANDOM =
      named("MonotonicallyIncreasingID", "Rand", "Randn", "RandStr", "Uniform", "Uuid");
  private static final Set<String> FILE_STATE =
      Set.of("file_modification_time", "file_size", "file_block_start", "file_block_length");

  private final Predicate<Expression> isClock;
  private final LogicalPlan query;
  private final Set<ExprId> timed = new HashSet<>();
  private final Map<Long, LogicalPlan> commonTables = new HashMap<>();
  private boolean choosesRows;

  private ClockUse(LogicalPlan query, Predicate<Expression> isClock) {
    this.query = query;
    this.isClock = isClock;
    follow(query);
  }

  static ClockUse ofDate(LogicalPlan query) {
    return new ClockUse(query, named("CurrentDate"));
  }

  static ClockUse ofTime(LogicalPlan query) {
    return new ClockUse(query, named("CurrentTime", "CurrentTimestamp", "LocalTimestamp", "Now"));
  }

  static ClockUse ofRandom(LogicalPlan query) {
    return new ClockUse(query, RANDOM);
  }

  /** What else differs when the same row is read again: chance, and its file's size and time. */
  static ClockUse ofChance(LogicalPlan query) {
    return new ClockUse(
        query,
        RANDOM.or(
            value ->
                value instanceof GetStructField field
                    && FILE_STATE.contains(field.extractFieldName())
                    && describesFile(field.child().dataType())));
  }

  /** Whether it is that of {@code _metadata}, and not just a struct with a field file_size. */
  static boolean describesFile(DataType type) {
    return type instanceof StructType struct
        && List.of(struct.fieldNames()).containsAll(FILE_STATE);
  }

  private static Predicate<Expression> named(String... names) {
    Set<String> all = Set.of(names);
    return expression -> all.contains(expression.nodeName());
  }

  boolean choosesRows() {
    return choosesRows;
  }

  /** The names of the query's columns that are computed from the clock. */
  List<String> stamps() {
    return timedOf(query).stream().map(Attribute::name).toList();
  }

  private void follow(LogicalPlan node) {
    Plans.inputs(node).forEach(this::follow);
    List<LogicalPlan> children = Scala.list(node.children());
    if (node instanceof Project project) {
      define(Scala.list(project.projectList()));
    } else if (node instanceof Aggregate aggregate) {
      choosesRows |= Scala.list(aggregate.groupingExpressions()).stream().anyMatch(this::isTimed);
      define(Scala.list(aggregate.aggregateExpressions()));
    } else if (node instanceof Union) {
      children.forEach(child -> passOn(child, node));
    } else if (node instanceof CTERelationDef table) {
      commonTables.put(table.id(), table.child());
    } else if (node instanceof CTERelationRef use && commonTables.containsKey(use.cteId())) {
      passOn(commonTables.get(use.cteId()), node);
    } else if (!(node instanceof WithCTE || node instanceof Deduplicate)) {
      // An operator may also use a column by its position, and then need not pass it on.
      List<Attribute> given = children.stream().flatMap(child -> timedOf(child).stream()).toList();
      choosesRows |=
          Scala.list(node.expressions()).stream().anyMatch(this::isTimed)
              || given.stream()
                  .anyMatch(
                      column -> node instanceof SetOperation || !node.outputSet().contains(column));
    }
  }

  private void define(List<NamedExpression> columns) {
    for (NamedExpression column : columns) {
      if (isTimed((Expression) column)) {
        timed.add(column.exprId());
      }
    }
  }

  private void passOn(LogicalPlan from, LogicalPlan to) {
    List<Attribute> columns = Scala.list(from.output());
    for (int index = 0; index < columns.size(); index++) {
      if (isTimed(columns.get(index))) {
        timed.add(to.output().apply(index).exprId());
      }
    }
  }

  private List<Attribute> timedOf(LogicalPlan node) {
    return Scala.list(node.output()).stream().filter(this::isTimed).toList();
  }

  private boolean isTimed(Expression expression) {
    return isClock.test(expression)
        || (expression instanceof NamedExpression named && timed.contains(named.exprId()))
        || (expression instanceof SubqueryExpression inner && !timedOf(inner.plan()).isEmpty())
        || Scala.list(expression.children()).stream().anyMatch(this::isTimed);
  }
}
