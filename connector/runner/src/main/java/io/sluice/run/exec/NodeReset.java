package io.sluice.run.exec;

import io.sluice.PipelineSink;
import io.sluice.Sluice;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeWrite;
import io.sluice.run.NodeOutcome;
import io.sluice.run.repair.QuarantineReplay;
import io.sluice.run.step.DiscardingWriter;
import io.sluice.run.update.DuplicateGuard;
import io.sluice.run.update.Update;
import io.sluice.run.update.WriteOptions;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;

/** Clears a node's sinks and checkpoints. Of a shared table, that is the node's own rows. */
public final class NodeReset {
  private NodeReset() {}

  /** Refuses what could only be found halfway through. */
  public static void check(NodeSpec node) {
    for (NodeSink sink : node.sinks()) {
      if (sink.spec().overwritesInPart()) {
        throw new PipelineException(
            ErrorCode.OPTION_CONFLICT,
            "%s: node '%s' overwrites only some rows of its table, but a reset would remove all."
                .formatted(sink.location(), node.name()),
            "Leave it out with --select, or let it own its rows with shared.where. Nothing"
                + " was changed.");
      }
    }
  }

  public static NodeOutcome run(Update update, NodeSpec node) {
    update.listener().started(node.name(), Optional.of("reset"));
    return update.once(
        node,
        ErrorCode.STORAGE_FAILED,
        "Remove the cause and reset again.",
        results -> reset(update, node));
  }

  private static void reset(Update update, NodeSpec node) {
    SparkSession session = update.sessionFor(node);
    QuarantineReplay.finishEarlier(update, node);
    node.writes().forEach(write -> clear(update, session, node, write));
    new NodeViews(update.pipeline(), node).drop(session);
    for (NodeSink sink : node.sinks()) {
      if ((!sink.spec().hasPath() || sink.keepsRows()) && !DiscardingWriter.isAt(sink)) {
        update.notice(node, "what was sent to %s cannot be taken back".formatted(sink));
      }
    }
  }

  /** The write must be pending, so that a later run finishes what this one does not. */
  static void clear(Update update, SparkSession session, NodeSpec node, NodeWrite write) {
    WriteOptions options =
        new WriteOptions(write)
            .inRun(update.events().updateId())
            .refreshing(true, update.settings().resetMode());
    PipelineSink sink = Sluice.sink(session, options.toMap());
    update.inTurn(
        write,
        clears -> {
          update.state().willWrite(write, List.of());
          if (write.checkpoint().isPresent()) {
            sink.purgeCheckpoint();
          }
          if (clears && !write.first().spec().overwritesInPart()) {
            sink.purgeTarget();
          }
          new DuplicateGuard(session, update.pipeline(), update.state()).forget(node, write);
          update.state().cleared(write);
          return clears;
        });
  }
}
