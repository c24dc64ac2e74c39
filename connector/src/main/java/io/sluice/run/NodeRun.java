package io.sluice.run;

import io.sluice.PipelineSink;
import io.sluice.Sluice;
import io.sluice.api.WriteResult;
import io.sluice.bridge.InputReads;
import io.sluice.bridge.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.sink.Checkpoint;
import io.sluice.spec.NodeSink;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.NodeWrite;
import io.sluice.spec.TransactionId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;
import org.apache.spark.storage.StorageLevel;
import org.jspecify.annotations.Nullable;

/** Runs one node until it is done, or out of retries. */
final class NodeRun {
  private static final String REMEDY =
      "Check the node's sources and steps, which run as the sink is written.";

  private static final int RERUNS_AFTER_CONFLICT = 5;

  private final Update update;
  private final NodeSpec node;
  private final Task task;
  private final List<WriteResult> results = new ArrayList<>();
  private final Set<NodeWrite> restarted = new HashSet<>();
  private int completed;
  private int conflicts;
  private @Nullable Dataset<Row> kept;

  /**
   * What is special about this time.
   *
   * @param handover where the rows are to be left for the nodes below
   * @param ofRun what the nodes above have left
   * @param waitingAbove a node above that has had no rows yet
   * @param inputs changes how the node is computed
   */
  record Task(
      Optional<String> handover,
      Map<String, Supplier<Dataset<Row>>> ofRun,
      Optional<String> waitingAbove,
      UnaryOperator<NodeFrames.Request> inputs,
      boolean updatesMetadata) {
    static final Task PLAIN =
        new Task(Optional.empty(), Map.of(), Optional.empty(), UnaryOperator.identity(), true);
  }

  NodeRun(Update update, NodeSpec node, Task task) {
    this.update = update;
    this.node = node;
    this.task = task;
  }

  NodeOutcome run() {
    long start = System.nanoTime();
    for (int failures = 1; ; failures++) {
      try {
        Optional<String> waitsFor =
            NodeFailure.at(
                node.location(), ErrorCode.QUERY_FAILED, REMEDY, this::attemptUntilCurrent);
        if (waitsFor.isPresent()) {
          return new NodeOutcome.Waiting(
              node.name(), Failures.hide(waitsFor.get(), update.pipeline().secrets()));
        }
        if (completed < node.writes().size()) {
          return new NodeOutcome.Stopped(node.name(), List.copyOf(results));
        }
        update.done(node.name());
        return new NodeOutcome.Done(
            node.name(), List.copyOf(results), Duration.ofNanos(System.nanoTime() - start));
      } catch (NodeFailure failure) {
        if (update.stop().isRaised()) {
          return new NodeOutcome.Stopped(node.name(), List.copyOf(results));
        }
        NodeOutcome.Failed failed = update.failed(node.name(), results, failure);
        if (failures > update.options().retries()) {
          return failed;
        }
        Duration wait = update.options().waitAfter(failures);
        update.listener().retrying(failed, wait);
        if (!update.stop().sleep(wait)) {
          return failed;
        }
      }
    }
  }

  /** Starts one write of a stream that has caught up, to keep running. */
  NodeStream keepRunning(NodeWrite write, Trigger trigger) {
    SparkSession session = NodeSessions.open(update.session(), update.pipeline(), node);
    return NodeFailure.at(
        write.first().location(),
        ErrorCode.QUERY_FAILED,
        REMEDY,
        () ->
            NodeStream.start(
                node,
                write,
                Sluice.sink(session, optionsOf(write, false).toMap()),
                compute(session, write),
                trigger));
  }

  /**
   * A node that reads its own target is computed again if a rival changed what it read. That is no
   * retry, since nothing is wrong. It cannot be done once a batch's first write has had the rows.
   */
  private Optional<String> attemptUntilCurrent() {
    while (true) {
      try {
        return attemptOrWait();
      } catch (NodeFailure failure) {
        if (failure.error().code() != ErrorCode.READ_CONFLICT
            || (completed > 0 && !node.isStream())
            || update.stop().isRaised()
            || ++conflicts > RERUNS_AFTER_CONFLICT) {
          throw failure;
        }
        update
            .listener()
            .noticed(
                node.name(),
                "another writer changed what it read of its own target, so it runs again");
      }
    }
  }

  /** Gives the reason if the node has no rows yet. */
  private Optional<String> attemptOrWait() {
    SparkSession session = NodeSessions.open(update.session(), update.pipeline(), node);
    // Its sources store their state in there before the sink has looked at it.
    RootFormats.checkCheckpoints(session, node);
    Replay.finishEarlier(update, node);
    String reason;
    try {
      attempt(session);
      return Optional.empty();
    } catch (NoRowsYet none) {
      reason = String.valueOf(none.getMessage());
    } catch (NodeFailure failure) {
      reason =
          task.waitingAbove()
              .filter(above -> failure.error().code() == ErrorCode.TARGET_MISSING)
              .map("%s has no rows yet"::formatted)
              .orElseThrow(() -> failure);
    }
    // A refresh of nothing leaves nothing.
    node.writes().stream()
        .filter(update.state()::isPending)
        .forEach(write -> NodeReset.clear(update, session, node, write));
    return Optional.of(reason);
  }

  private void attempt(SparkSession session) {
    if (node.isStream()) {
      while (completed < node.writes().size() && !update.stop().isRaised()) {
        NodeWrite write = node.writes().get(completed);
        completed +=
            NodeFailure.at(
                    write.first().location(),
                    ErrorCode.QUERY_FAILED,
                    REMEDY,
                    () -> update.inTurn(write, clears -> catchUp(session, write, clears)))
                ? 1
                : 0;
      }
    } else if (node.writes().stream().allMatch(update.state()::isOver)) {
      completed = node.writes().size(); // Its source may be long gone.
    } else if (completed < node.writes().size()) {
      Dataset<Row> input = inputOf(session);
      for (; completed < node.writes().size(); completed++) {
        NodeWrite write = node.writes().get(completed);
        results.add(
            NodeFailure.at(
                write.first().location(),
                ErrorCode.QUERY_FAILED,
                REMEDY,
                () -> update.inTurn(write, clears -> save(input, write, clears))));
      }
    }
    Supplier<Dataset<Row>> output = () -> frames(session, false).output(node, node.isStream());
    if (node.writes().isEmpty()) { // Its mistakes are to show here, and not in the nodes below.
      Dataset<Row> rows =
          frames(session, true)
              .compute(node, task.inputs().apply(NodeFrames.Request.of(node, node.isStream())));
      NodeChecks.checkNames(update.pipeline(), node, rows.schema());
      update.events().defined(node, rows.schema());
      output = () -> rows;
    }
    if (completed == node.writes().size()) {
      new NodeViews(update.pipeline(), node).define(update.session(), session, output);
    }
  }

  /** Once one write has had the rows, a retry must give the same to the others. */
  private Dataset<Row> inputOf(SparkSession session) {
    if (kept == null || completed == 0) {
      Dataset<Row> rows = compute(session, node.writes().get(0));
      kept =
          node.writes().size() > 1
              ? InputReads.checkpoint(rows, targets(session), NodeRun::fixed)
              : rows;
    }
    return kept;
  }

  private List<InputReads.Target> targets(SparkSession session) {
    return node.sinks().stream()
        .map(NodeSink::spec)
        .filter(sink -> !sink.isExternal())
        .map(sink -> InputReads.Target.of(session, sink.target()))
        .toList();
  }

  /**
   * Not a cache, which Spark would fill again when a sink writes a table that the node reads. So
   * nothing can compute the rows again, and on a cluster they need a second copy.
   */
  private static Dataset<Row> fixed(Dataset<Row> rows) {
    return rows.localCheckpoint(
        true,
        rows.sparkSession().sparkContext().isLocal()
            ? StorageLevel.MEMORY_AND_DISK()
            : StorageLevel.MEMORY_AND_DISK_2());
  }

  private WriteResult save(Dataset<Row> rows, NodeWrite write, boolean clears) {
    TransactionId transaction = update.transactionOf(node.name());
    // Any version makes version 0 a replay, until a refresh forgets it.
    WriteOptions options =
        optionsOf(write, clears)
            .as(
                write.first().once()
                    ? new TransactionId(
                        "sluice-once-" + write.first().key(), clears ? transaction.version() : 0)
                    : transaction);
    task.handover()
        .filter(folder -> write.sinks().contains(node.primarySink().orElseThrow()))
        .ifPresent(options::handingOver);
    if (update.state().isPending(write)) {
      new Repeats(rows.sparkSession(), update.pipeline(), update.state()).forget(node, write);
    }
    update.state().willWrite(write, List.of());
    rows.write().format("pipeline").options(options.toMap()).save();
    update.state().wrote(write);
    update.state().markFilled(node, write);
    return Sluice.lastResult(rows.sparkSession()).orElseThrow();
  }

  /** False if the run was stopped first. */
  private boolean catchUp(SparkSession session, NodeWrite write, boolean clears) {
    PipelineSink sink = Sluice.sink(session, optionsOf(write, clears).toMap());
    Repeats repeats = new Repeats(session, update.pipeline(), update.state());
    if (update.state().isPending(write) || update.options().keepsRows()) {
      repeats.forget(node, write);
    } else {
      repeats.check(node, write);
    }
    // Only once: a retry must know the batch that may have been committed.
    if (update.state().isPending(write) && !restarted.contains(write)) {
      sink.purgeCheckpoint();
      restarted.add(write);
    }
    Dataset<Row> rows = compute(session, write);
    update.state().willWrite(write, update.pipeline().lineageOf(node.name()).feeds());
    if (results.size() == completed) {
      results.add(WriteResult.NOTHING);
    }
    NodeStream stream = NodeStream.start(node, write, sink, rows, Trigger.AvailableNow());
    while (!follow(stream)) {
      rows = compute(session, write);
      stream = NodeStream.start(node, write, sink, rows, Trigger.AvailableNow());
    }
    if (update.stop().isRaised()) {
      return false;
    }
    if (Checkpoint.progressAt(session, write.checkpoint().orElseThrow())
        != Checkpoint.Progress.NEW) {
      update.state().markFilled(node, write);
    }
    if (stream.hasRunNoBatch()
        && results
            .get(completed)
            .equals(WriteResult.NOTHING)) { // So none has replaced or created the table.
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
        stream
            .takeAdded()
            .ifPresent(
                added -> {
                  update.state().wrote(stream.write());
                  update.state().markFilled(node, stream.write());
                  results.set(completed, results.get(completed).plus(added));
                  update.listener().progressed(node.name(), results.get(completed));
                });
      }
      if (stream.needsRestart()) {
        return false;
      }
      stream
          .failure()
          .ifPresent(
              failure -> {
                throw failure;
              });
      return true;
    }
  }

  private Dataset<Row> compute(SparkSession session, NodeWrite write) {
    Dataset<Row> rows =
        Sessions.moved(
            frames(session, true)
                .compute(
                    node,
                    task.inputs()
                        .apply(NodeFrames.Request.of(write.checkpoint(), node.isStream()))),
            session);
    NodeChecks.check(update.pipeline(), node, rows);
    update.events().defined(node, rows.schema());
    return Intervals.stored(node, rows, text -> update.listener().noticed(node.name(), text));
  }

  private NodeFrames frames(SparkSession session, boolean mayStore) {
    return new NodeFrames(
        session,
        update.pipeline(),
        new NodeFrames.Reading(
            mayStore,
            text -> update.listener().noticed(node.name(), text),
            task.ofRun(),
            OwnTables.emptied(session, update, node)));
  }

  private WriteOptions optionsOf(NodeWrite write, boolean clears) {
    return new WriteOptions(write)
        .refreshing(clears, update.options().resetMode())
        .withMetadata(task.updatesMetadata());
  }
}
