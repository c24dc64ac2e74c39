package io.sluice.run;

import io.sluice.Sluice;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.spec.NodeSink;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.PipelineSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a pipeline's nodes, each after those that it depends on. */
public final class PipelineRunner {
  private static final Logger LOG = LoggerFactory.getLogger(PipelineRunner.class);

  private final SparkSession session;
  private final PipelineSpec pipeline;
  private final NodeFrames frames;

  public PipelineRunner(SparkSession session, PipelineSpec pipeline) {
    this.session = session;
    this.pipeline = pipeline;
    this.frames = new NodeFrames(session, pipeline);
  }

  /** One outcome for each node. A failure skips the nodes below it; other branches finish. */
  public List<NodeOutcome> run(RunListener listener) {
    Map<String, NodeOutcome> outcomes = new LinkedHashMap<>();
    for (String name : pipeline.graph().order()) {
      NodeSpec node = pipeline.node(name);
      Optional<String> failed = failedAbove(name, outcomes);
      if (failed.isEmpty()) {
        listener.started(node);
      }
      NodeOutcome outcome =
          failed.isPresent() ? new NodeOutcome.Skipped(node, failed.get()) : runNode(node);
      outcomes.put(name, outcome);
      listener.finished(outcome);
    }
    return List.copyOf(outcomes.values());
  }

  private Optional<String> failedAbove(String node, Map<String, NodeOutcome> outcomes) {
    for (String upstream : pipeline.graph().upstreamOf(node)) {
      NodeOutcome outcome = outcomes.get(upstream);
      if (outcome instanceof NodeOutcome.Failed) {
        return Optional.of(upstream);
      }
      if (outcome instanceof NodeOutcome.Skipped skipped) {
        return Optional.of(skipped.failedNode());
      }
    }
    return Optional.empty();
  }

  private NodeOutcome runNode(NodeSpec node) {
    long start = System.nanoTime();
    List<WriteResult> writes = new ArrayList<>();
    try {
      Dataset<Row> rows = frames.compute(node);
      Dataset<Row> input = node.sinks().size() > 1 ? materialize(node, rows) : rows;
      node.sinks().forEach(sink -> writes.add(write(input, sink)));
      return new NodeOutcome.Done(
          node, List.copyOf(writes), Duration.ofNanos(System.nanoTime() - start));
    } catch (NodeFailure failure) {
      LOG.error("Node '{}' failed", node.name(), failure);
      return new NodeOutcome.Failed(node, List.copyOf(writes), failure.location(), failure.error());
    }
  }

  /**
   * Gives every sink the same rows from one scan. A cache would not: Spark recomputes it when a
   * sink writes a table that the node reads.
   */
  private static Dataset<Row> materialize(NodeSpec node, Dataset<Row> rows) {
    return NodeFailure.at(
        node.location(),
        ErrorCode.QUERY_FAILED,
        "Check the node's sources and steps.",
        rows::localCheckpoint);
  }

  private WriteResult write(Dataset<Row> rows, NodeSink sink) {
    return NodeFailure.at(
        sink.location(),
        ErrorCode.QUERY_FAILED,
        "Check the node's sources and steps, which run as the sink is written.",
        () -> {
          rows.write().format("pipeline").options(sink.options()).save();
          return Sluice.lastResult(session).orElseThrow();
        });
  }
}
