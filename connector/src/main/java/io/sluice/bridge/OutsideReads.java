package io.sluice.bridge;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTableValuedFunction;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Finds where a statement or a frame would read something other than what it was handed. */
public final class OutsideReads {
  private static final Set<String> WITHOUT_STORAGE =
      Set.of("LocalRelation", "OneRowRelation", "CTERelationRef");

  private OutsideReads() {}

  /**
   * Before analysis, which would already open it. A name of one part may be a view of the session.
   *
   * @return words for the first such read
   */
  public static Optional<String> of(SparkSession session, String statement) {
    return nodes(SqlTexts.parse(session, statement, false))
        .flatMap(node -> named(node).stream())
        .findFirst();
  }

  /** Whether a frame has a source that none of the others has. */
  public static boolean exist(Dataset<Row> frame, List<Dataset<Row>> handed) {
    List<LogicalPlan> known = handed.stream().flatMap(OutsideReads::relations).toList();
    return relations(frame)
        .anyMatch(relation -> known.stream().noneMatch(own -> isSame(own, relation)));
  }

  /** A relation gains columns when a query names its hidden ones, but keeps its first field. */
  private static boolean isSame(LogicalPlan one, LogicalPlan other) {
    return one.nodeName().equals(other.nodeName())
        && one.productElement(0).equals(other.productElement(0));
  }

  private static Optional<String> named(LogicalPlan node) {
    if (node instanceof UnresolvedRelation relation && relation.multipartIdentifier().size() > 1) {
      return Optional.of(relation.tableName());
    }
    if (node instanceof UnresolvedTableValuedFunction function
        && Scala.list(function.name()).stream()
            .anyMatch(part -> part.matches("(?i)table_changes.*"))) {
      return Optional.of("a change feed through table_changes");
    }
    return switch (node.nodeName()) {
      case "PlanWithUnresolvedIdentifier" -> Optional.of("a table through IDENTIFIER");
      case "CreateTempViewUsing" -> Optional.of("a data source through a view with USING");
      default -> Optional.empty();
    };
  }

  private static Stream<LogicalPlan> relations(Dataset<Row> frame) {
    return nodes(Plans.of(frame))
        .filter(
            node ->
                node.children().isEmpty()
                    && node.nodeName().contains("Relation")
                    && !WITHOUT_STORAGE.contains(node.nodeName()));
  }

  /** With those of subqueries and common table expressions. */
  private static Stream<LogicalPlan> nodes(LogicalPlan plan) {
    Stream<LogicalPlan> inner =
        Stream.<Object>concat(
                Plans.inputs(plan).stream(), Scala.list(plan.innerChildren()).stream())
            .filter(LogicalPlan.class::isInstance)
            .map(LogicalPlan.class::cast)
            .distinct();
    return Stream.concat(Stream.of(plan), inner.flatMap(OutsideReads::nodes));
  }
}
