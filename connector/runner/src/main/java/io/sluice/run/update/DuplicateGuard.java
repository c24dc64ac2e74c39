package io.sluice.run.update;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeWrite;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.state.RunState;
import io.sluice.run.state.StoredRows;
import io.sluice.run.step.DiscardingWriter;
import io.sluice.spec.Mode;
import io.sluice.spec.Refresh;
import io.sluice.write.checkpoint.StreamCheckpoint;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/**
 * Keeps a stream from adding its rows twice. With a new checkpoint it reads its sources from their
 * start, and many small edits give it one: another root_path, a renamed flow, as_stream.
 */
public record DuplicateGuard(SparkSession session, PipelineSpec pipeline, RunState state) {
  /** Refuses a write that is not refreshed, and would start anew beside its earlier rows. */
  public void check(NodeSpec node, NodeWrite write) {
    for (NodeSink sink : write.sinks()) {
      boolean isKnown = state.filled().containsKey(sink.key());
      if (write.checkpoint().isPresent()
          && appends(sink)
          && (isKnown || !predecessors(node, sink).isEmpty())
          && StreamCheckpoint.progressAt(session, write.checkpoint().get())
              == StreamCheckpoint.Progress.NEW
          && hasRows(sink)) {
        throw new PipelineException(
            ErrorCode.CHECKPOINT_CONFLICT,
            "The stream would start from a new checkpoint and add all its rows again to %s, which has %s."
                .formatted(
                    sink.spec().hasPath()
                        ? pipeline.names().shown(sink.spec().target().path())
                        : sink,
                    isKnown
                        ? "its earlier ones"
                        : "those of a sink that was since renamed, changed or removed"),
            ("Undo the change, or restore '%1$s'. 'run --refresh full --select %2$s' rebuilds the"
                    + " node; if its sources have only other rows, 'run --keep-rows --select %2$s'"
                    + " adds them.")
                .formatted(pipeline.names().shown(write.checkpoint().get()), node.name()));
      }
    }
  }

  /** The write's earlier rows are going, or the user has chosen to keep them. */
  public void forget(NodeSpec node, NodeWrite write) {
    for (NodeSink sink : write.sinks()) {
      state.forgetFilled(
          Stream.concat(Stream.of(sink.key()), predecessors(node, sink).stream()).toList());
    }
  }

  /** The keys of sinks that filled the same place, and that the pipeline no longer has. */
  private Set<String> predecessors(NodeSpec node, NodeSink sink) {
    Set<String> keys = new HashSet<>();
    for (Map.Entry<String, String> other : state.filled().entrySet()) {
      if (!other.getKey().equals(sink.key())
          && other.getValue().equals(RunState.placeOf(node, sink))) {
        keys.add(other.getKey());
      }
    }
    if (!keys.isEmpty()) {
      pipeline.nodes().forEach(other -> other.sinks().forEach(kept -> keys.remove(kept.key())));
    }
    return keys;
  }

  private static boolean appends(NodeSink sink) {
    return sink.spec().mode() == Mode.APPEND
        && sink.spec().merge().isEmpty()
        && sink.spec().refresh() == Refresh.INCREMENTAL
        && !DiscardingWriter.isAt(sink);
  }

  private boolean hasRows(NodeSink sink) {
    return !sink.spec().hasPath() || new StoredRows(session, pipeline, Map.of()).hasRows(sink);
  }
}
