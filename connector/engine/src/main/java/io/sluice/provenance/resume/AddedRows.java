package io.sluice.provenance.resume;

import io.sluice.catalyst.Plans;
import io.sluice.interop.Scala;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationDef;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationRef;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.WithCTE;

/**
 * Turns a query into one for the rows that its new input adds. That is possible where each of its
 * rows comes from one row of that input: not below an aggregate, a window or a limit.
 */
final class AddedRows {
  private static final Set<String> ROW_BY_ROW =
      Set.of(
          "CollectMetrics",
          "Filter",
          "Generate",
          "Project",
          "RebalancePartitions",
          "Repartition",
          "RepartitionByExpression",
          "ResolvedHint",
          "Sort",
          "SubqueryAlias",
          "View");
  private static final Set<String> BY_LEFT_ROW =
      Set.of("INNER", "CROSS", "LEFT OUTER", "LEFT SEMI", "LEFT ANTI");
  private static final Set<String> BY_RIGHT_ROW = Set.of("INNER", "CROSS", "RIGHT OUTER");

  private final LogicalPlan query;
  private final Function<LogicalPlan, Optional<LogicalPlan>> newIn;
  private final Predicate<LogicalPlan> isDelivery;
  private final Map<Long, LogicalPlan> commonTables = new HashMap<>();
  private final Set<Long> narrowedTables = new HashSet<>();
  private boolean isPossible = true;
  private boolean leavesRowsOut;

  /**
   * Of a leaf, {@code newIn} gives a read of its new rows: the leaf itself if they cannot be told
   * from the others, and nothing if it has none.
   */
  AddedRows(
      LogicalPlan query,
      Function<LogicalPlan, Optional<LogicalPlan>> newIn,
      Predicate<LogicalPlan> isDelivery) {
    this.query = query;
    this.newIn = newIn;
    this.isDelivery = isDelivery;
    findCommonTables(query);
  }

  static LogicalPlan emptied(LogicalPlan rows) {
    return new Filter(Literal.FalseLiteral(), rows);
  }

  boolean areNone() {
    return !hasNews(query);
  }

  /** Empty if the query is of another shape. */
  Optional<LogicalPlan> plan() {
    LogicalPlan added = narrow(query);
    return isPossible ? Optional.of(added) : Optional.empty();
  }

  /** Whether that plan lacks any of the query's rows. */
  boolean leavesRowsOut() {
    return leavesRowsOut;
  }

  private LogicalPlan narrow(LogicalPlan node) {
    List<LogicalPlan> children = Scala.list(node.children());
    if (!hasNews(node)) {
      leavesRowsOut = true;
      return emptied(node);
    }
    if (node instanceof CTERelationRef use) {
      isPossible &= usesOf(use.cteId()) == 1;
      narrowedTables.add(use.cteId());
      return node;
    }
    if (children.isEmpty()) {
      LogicalPlan added = newIn.apply(node).orElseThrow();
      leavesRowsOut |= !added.equals(node);
      return added;
    }
    if (node instanceof WithCTE) {
      // The query comes last, and a common table uses only those before it.
      for (int index = children.size() - 1; index >= 0; index--) {
        LogicalPlan child = children.get(index);
        if (!(child instanceof CTERelationDef table)) {
          children.set(index, narrow(child));
        } else if (narrowedTables.contains(table.id())) {
          children.set(index, table.withNewChildren(Scala.seq(List.of(narrow(table.child())))));
        }
      }
    } else if (node instanceof Union) {
      children.replaceAll(this::narrow);
    } else {
      List<LogicalPlan> inputs = inputsOf(node);
      int side = hasNews(inputs.get(0)) ? 0 : 1;
      if (inputs.stream().filter(this::hasNews).count() > 1
          || side >= children.size()
          || !hasNews(children.get(side))
          || !goesByRowsOf(node, side)) {
        isPossible = false;
        return node;
      }
      children.set(side, narrow(children.get(side)));
    }
    return node.withNewChildren(Scala.seq(children));
  }

  private static boolean goesByRowsOf(LogicalPlan node, int side) {
    return node instanceof Join join
        ? (side == 0 ? BY_LEFT_ROW : BY_RIGHT_ROW).contains(join.joinType().sql())
        : ROW_BY_ROW.contains(node.nodeName());
  }

  private boolean hasNews(LogicalPlan node) {
    List<LogicalPlan> inputs = inputsOf(node);
    return inputs.isEmpty()
        ? newIn.apply(node).isPresent()
        : inputs.stream().anyMatch(this::hasNews);
  }

  /** A handed row is taken once, even if what it was looked up in has changed since. */
  private List<LogicalPlan> inputsOf(LogicalPlan node) {
    List<LogicalPlan> inputs = allInputsOf(node);
    boolean looksUp =
        inputs.size() > 1
            && goesByRowsOf(node, 0)
            && hasDelivery(inputs.get(0))
            && inputs.stream().skip(1).noneMatch(this::hasDelivery);
    return looksUp ? inputs.subList(0, 1) : inputs;
  }

  private List<LogicalPlan> allInputsOf(LogicalPlan node) {
    if (node instanceof CTERelationRef use) {
      return Optional.ofNullable(commonTables.get(use.cteId())).stream().toList();
    }
    return node instanceof WithCTE with ? List.of(with.plan()) : Plans.inputs(node);
  }

  private boolean hasDelivery(LogicalPlan node) {
    List<LogicalPlan> inputs = allInputsOf(node);
    return inputs.isEmpty() ? isDelivery.test(node) : inputs.stream().anyMatch(this::hasDelivery);
  }

  private long usesOf(long table) {
    return Plans.leaves(query).stream()
        .filter(leaf -> leaf instanceof CTERelationRef use && use.cteId() == table)
        .count();
  }

  private void findCommonTables(LogicalPlan node) {
    if (node instanceof CTERelationDef table) {
      commonTables.put(table.id(), table.child());
    }
    Plans.inputs(node).forEach(this::findCommonTables);
  }
}
