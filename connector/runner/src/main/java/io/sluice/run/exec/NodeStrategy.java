package io.sluice.run.exec;

import io.sluice.api.WriteResult;
import io.sluice.pipeline.NodeSpec;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * How a node gets its rows into its sinks. One instance serves all attempts of a {@link NodeRun},
 * and each goes on where the last one failed.
 */
sealed interface NodeStrategy permits BatchStrategy, StreamStrategy, NodeStrategy.ViewsOnly {
  static NodeStrategy of(NodeContext context) {
    if (context.node().writes().isEmpty()) {
      return new ViewsOnly(context);
    }
    return context.node().isStream() ? new StreamStrategy(context) : new BatchStrategy(context);
  }

  /** Does the writes that are left, and defines the views. False if the run was stopped first. */
  boolean attempt(SparkSession session);

  /** What its writes have committed so far. */
  default List<WriteResult> results() {
    return List.of();
  }

  /** Whether it may still compute other rows than in its last attempt. */
  default boolean mayRecompute() {
    return true;
  }

  /** Whether a continuous run does it again when its inputs have changed. */
  default boolean isRepeatable() {
    return false;
  }

  /** A node that stores no rows. */
  record ViewsOnly(NodeContext context) implements NodeStrategy {
    /** Computes it, because its mistakes are to show here, and not in the nodes below. */
    @Override
    public boolean attempt(SparkSession session) {
      NodeSpec node = context.node();
      Dataset<Row> rows = context.compute(session, NodeFrames.Request.of(node, node.isStream()));
      NodeChecks.checkNames(context.update().pipeline(), node, rows.schema());
      context.update().events().defined(node, rows.schema());
      context.defineViews(session, () -> rows);
      return true;
    }
  }
}
