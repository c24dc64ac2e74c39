package io.sluice.view;

import io.sluice.catalyst.Plans;
import io.sluice.error.Refusals;
import io.sluice.interop.Scala;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.AliasIdentifier;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;

/** What a view stores of its frame, and how that becomes a current frame again. */
public final class ViewPlan {
  private static final List<String> QUALIFIER =
      List.of(SessionViews.CATALOG, SessionViews.NAMESPACE);

  private final LogicalPlan plan;
  private final Map<String, Boolean> inputs = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  /** Gives the current rows of a view. */
  public interface Reader {
    Dataset<Row> read(SparkSession session, String name, boolean streaming);
  }

  public ViewPlan(Dataset<Row> frame) {
    this.plan = Plans.of(frame);
    collectInputs(plan);
  }

  /** The views that this one reads directly, and for each whether it reads it as a stream. */
  public Map<String, Boolean> inputs() {
    return Collections.unmodifiableMap(inputs);
  }

  /**
   * The frame, over the present files and the present definitions of its inputs.
   *
   * @throws IllegalArgumentException with the reason, if it no longer fits them
   */
  public Dataset<Row> current(SparkSession session, Reader reader) {
    try {
      return Plans.frame(session, new ViewRebinding(session, reader).apply(plan));
    } catch (Exception failure) { // Scala does not declare AnalysisException.
      if (failure instanceof AnalysisException) {
        throw new IllegalArgumentException(Refusals.reason(failure), failure);
      }
      throw failure;
    }
  }

  /** Marks a view's rows, so that a view that is defined on them can find and replace them. */
  public static Dataset<Row> named(String name, Dataset<Row> rows) {
    // Columns with new ids: no two reads of a view share any, nor does a read and its sources.
    LogicalPlan renewed = Plans.of(rows.toDF(rows.columns()));
    return Plans.frame(
        rows.sparkSession(),
        new SubqueryAlias(new AliasIdentifier(name, Scala.seq(QUALIFIER)), renewed));
  }

  /** The name of the view whose rows a node marks. */
  static Optional<String> markedBy(LogicalPlan node) {
    return node instanceof SubqueryAlias alias
            && alias.child() instanceof Project
            && Scala.list(alias.identifier().qualifier()).equals(QUALIFIER)
        ? Optional.of(alias.alias())
        : Optional.empty();
  }

  private void collectInputs(LogicalPlan node) {
    markedBy(node)
        .ifPresentOrElse(
            name -> inputs.put(name, node.isStreaming()),
            () -> Plans.inputs(node).forEach(this::collectInputs));
  }
}
