package io.sluice.run.exec;

import io.sluice.PipelineSink;
import io.sluice.Sluice;
import io.sluice.api.WriteResult;
import io.sluice.pipeline.NodeWrite;
import io.sluice.run.state.NodeFailure;
import io.sluice.run.update.DuplicateGuard;
import io.sluice.write.checkpoint.StreamCheckpoint;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;

/** Runs a query for each of a node's writes, one after the other, until it has caught up. */
final class StreamStrategy extends NodeStrategy {
  private final Set<NodeWrite> restarted = new HashSet<>();

  StreamStrategy(NodeContext context) {
    super(context);
  }

  @Override
  boolean attempt(SparkSession session) {
    for (; completed < node.writes().size(); completed++) {
      NodeWrite write = node.writes().get(completed);
      if (update.stop().isRaised()
          || !context.inTurn(write, clears -> catchUp(session, write, clears))) {
        return false;
      }
    }
    context.defineViews(session);
    return true;
  }

  /** Starts one write of a stream that has caught up, to keep running. */
  NodeStream keepRunning(NodeWrite write, Trigger trigger) {
    SparkSession session = update.sessionFor(node);
    return NodeContext.at(
        write.first().location(),
        () -> {
          PipelineSink sink = Sluice.sink(session, context.optionsOf(write, false).toMap());
          return NodeStream.start(node, write, sink, context.compute(session, write), trigger);
        });
  }

  /** False if the run was stopped first. */
  private boolean catchUp(SparkSession session, NodeWrite write, boolean clears) {
    PipelineSink sink = Sluice.sink(session, context.optionsOf(write, clears).toMap());
    DuplicateGuard duplicates = new DuplicateGuard(session, update.pipeline(), update.state());
    if (update.state().isPending(write) || update.settings().keepsRows()) {
      duplicates.forget(node, write);
    } else {
      duplicates.check(node, write);
    }
    // Only once: a retry must know the batch that may have been committed.
    if (update.state().isPending(write) && !restarted.contains(write)) {
      sink.purgeCheckpoint();
      restarted.add(write);
    }
    Dataset<Row> rows = context.compute(session, write);
    update.state().willWrite(write, update.pipeline().lineageOf(node.name()).feeds());
    if (results.size() == completed) {
      results.add(WriteResult.NOTHING);
    }
    NodeStream stream = NodeStream.start(node, write, sink, rows, Trigger.AvailableNow());
    while (!follow(stream)) {
      rows = context.compute(session, write);
      stream = NodeStream.start(node, write, sink, rows, Trigger.AvailableNow());
    }
    if (update.stop().isRaised()) {
      return false;
    }
    if (StreamCheckpoint.progressAt(session, write.checkpoint().orElseThrow())
        != StreamCheckpoint.Progress.NEW) {
      update.state().markFilled(node, write);
    }
    // With no batch, none has replaced or created the table.
    if (stream.hasRunNoBatch() && results.get(completed).equals(WriteResult.NOTHING)) {
      if (clears) {
        sink.purgeTarget();
      }
      sink.create(rows.schema());
    }
    update.state().wrote(write);
    return true;
  }

  /** To its end. False if it is to be started again, with new columns. */
  private boolean follow(NodeStream stream) {
    try (stream) {
      boolean hasEnded = false;
      while (!hasEnded) {
        hasEnded = stream.awaitEnd(update.stop());
        Optional<WriteResult> added = stream.takeAdded();
        if (added.isPresent()) {
          update.state().wrote(stream.write());
          update.state().markFilled(node, stream.write());
          results.set(completed, results.get(completed).plus(added.get()));
          update.listener().progressed(node.name(), results.get(completed));
        }
      }
      if (stream.needsRestart()) {
        return false;
      }
      Optional<NodeFailure> failure = stream.failure();
      if (failure.isPresent()) {
        throw failure.get();
      }
      return true;
    }
  }
}
