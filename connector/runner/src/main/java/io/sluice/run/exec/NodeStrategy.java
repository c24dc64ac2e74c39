package io.sluice.run.exec;

import io.sluice.api.WriteResult;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.SnapshotSource;
import io.sluice.pipeline.SourceSpec;
import io.sluice.provenance.QueryFingerprint;
import io.sluice.run.update.Update;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * How a node gets its rows into its sinks. One instance serves all attempts of a {@link NodeRun},
 * and each goes on where the last one failed.
 */
abstract sealed class NodeStrategy
    permits BatchStrategy, SnapshotStrategy, StreamStrategy, NodeStrategy.ViewsOnly {
  final NodeContext context;
  final Update update;
  final NodeSpec node;
  final List<WriteResult> results = new ArrayList<>();

  /** How many of the node's writes are through. */
  int completed;

  NodeStrategy(NodeContext context) {
    this.context = context;
    this.update = context.update();
    this.node = context.node();
  }

  static NodeStrategy of(NodeContext context) {
    if (context.node().writes().isEmpty()) {
      return new ViewsOnly(context);
    }
    if (context.node().sources().stream().map(SourceSpec::origin).findFirst().orElse(null)
        instanceof SnapshotSource source) {
      return new SnapshotStrategy(context, source);
    }
    return context.node().isStream() ? new StreamStrategy(context) : new BatchStrategy(context);
  }

  /** Does the writes that are left, and defines the views. False if the run was stopped first. */
  abstract boolean attempt(SparkSession session);

  /** What its writes have committed so far. */
  List<WriteResult> results() {
    return List.copyOf(results);
  }

  /** Adds to the result of the write at this position. */
  final void add(int write, WriteResult committed) {
    while (results.size() <= write) {
      results.add(WriteResult.NOTHING);
    }
    WriteResult before = results.get(write);
    if (!committed.equals(WriteResult.NOTHING)) {
      results.set(write, before.equals(WriteResult.NOTHING) ? committed : before.plus(committed));
    }
  }

  /** Whether it may still compute other rows than in its last attempt. */
  boolean mayRecompute() {
    return true;
  }

  /** Whether a continuous run does it again when its inputs have changed. */
  boolean isRepeatable() {
    return false;
  }

  /** A node that stores no rows. */
  static final class ViewsOnly extends NodeStrategy {
    ViewsOnly(NodeContext context) {
      super(context);
    }

    /** Computes it, because its mistakes are to show here, and not in the nodes below. */
    @Override
    boolean attempt(SparkSession session) {
      NodeContext reading = new Intake(context).latest().context();
      Dataset<Row> rows = reading.compute(session, NodeFrames.Request.of(node, node.isStream()));
      NodeChecks.checkNames(update.pipeline(), node, rows.schema());
      update.events().defined(node, rows.schema());
      update.events().resolved(node, QueryFingerprint.of(rows));
      context.defineViews(session, () -> rows);
      return true;
    }
  }
}
