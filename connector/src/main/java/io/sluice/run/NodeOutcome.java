package io.sluice.run;

import io.sluice.api.WriteResult;
import io.sluice.error.PipelineException;
import io.sluice.spec.Location;
import io.sluice.spec.NodeSpec;
import java.time.Duration;
import java.util.List;

/** How one node of a run ended. */
public sealed interface NodeOutcome {
  NodeSpec node();

  /** The results of the sinks that committed, in the order of the node's sinks. */
  List<WriteResult> writes();

  /** Every sink was written. */
  record Done(NodeSpec node, List<WriteResult> writes, Duration elapsed) implements NodeOutcome {}

  /** The location is that of the source, step or sink at which the failure showed. */
  record Failed(NodeSpec node, List<WriteResult> writes, Location location, PipelineException error)
      implements NodeOutcome {}

  /** Not started, because it depends on the named node, which failed. */
  record Skipped(NodeSpec node, String failedNode) implements NodeOutcome {
    @Override
    public List<WriteResult> writes() {
      return List.of();
    }
  }
}
