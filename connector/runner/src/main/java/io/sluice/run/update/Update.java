package io.sluice.run.update;

import io.sluice.api.WriteResult;
import io.sluice.pipeline.NodeWrite;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.NodeOutcome;
import io.sluice.run.RunListener;
import io.sluice.run.RunOptions;
import io.sluice.run.RunSettings;
import io.sluice.run.event.EventLog;
import io.sluice.run.source.Failures;
import io.sluice.run.state.NodeFailure;
import io.sluice.run.state.RunState;
import io.sluice.run.state.StopSignal;
import io.sluice.spec.TransactionId;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;
import org.slf4j.LoggerFactory;

/** What the nodes of one run or reset share. DLT calls that an update. */
public final class Update {
  private final SparkSession session;
  private final PipelineSpec pipeline;
  private final RunOptions asked;
  private final RunSettings options;
  private final RunState state;
  private final StopSignal stop;
  private final EventLog events;
  private final RunListener listener;
  private final Map<String, TransactionId> transactions = new ConcurrentHashMap<>();
  private final Object replayTurn = new Object();
  private final Set<String> handedOver = ConcurrentHashMap.newKeySet();
  private final Map<String, AtomicBoolean> clearedTables = new ConcurrentHashMap<>();

  public Update(
      SparkSession session,
      PipelineSpec pipeline,
      RunOptions options,
      RunState state,
      StopSignal stop,
      EventLog events) {
    this.session = session;
    this.pipeline = pipeline;
    this.asked = options;
    this.options = RunSettings.of(options);
    this.state = state;
    this.stop = stop;
    this.events = events;
    this.listener = new Listeners(List.of(events, this.options.listener()), pipeline.secrets());
  }

  /** The caller's. */
  public SparkSession session() {
    return session;
  }

  public PipelineSpec pipeline() {
    return pipeline;
  }

  public RunOptions asked() {
    return asked;
  }

  public RunSettings options() {
    return options;
  }

  public RunState state() {
    return state;
  }

  public StopSignal stop() {
    return stop;
  }

  public EventLog events() {
    return events;
  }

  public RunListener listener() {
    return listener;
  }

  /** The same for every attempt, until the node is {@link #done}. */
  public TransactionId transactionOf(String node) {
    return transactions.computeIfAbsent(node, state::nextTransaction);
  }

  public void done(String node) {
    transactions.remove(node);
  }

  /**
   * Runs a write, and tells it whether it is to replace its sinks' rows. Of the flows into one
   * table that are refreshed together, the first to commit does, and the others wait for that.
   */
  public <T> T inTurn(NodeWrite write, Function<Boolean, T> work) {
    Optional<String> table = write.first().flowInto();
    if (table.isEmpty() || !state.isPending(write)) {
      return work.apply(state.isPending(write));
    }
    AtomicBoolean isCleared =
        clearedTables.computeIfAbsent(table.get(), first -> new AtomicBoolean());
    synchronized (isCleared) {
      if (!isCleared.get()) {
        try {
          return work.apply(true);
        } finally {
          isCleared.set(!state.isPending(write));
        }
      }
    }
    return work.apply(false);
  }

  /** From here on, these nodes are refreshed: now, or by a later run. */
  public void willRefresh(Collection<String> nodes) {
    clearedTables.clear();
    state.willRefresh(nodes.stream().map(pipeline::node).toList());
  }

  /** Held while an earlier replay is finished. */
  public Object replayTurn() {
    return replayTurn;
  }

  /** Where nodes leave this run's rows for the batches below them. */
  public static Path handoverOf(PipelineSpec pipeline) {
    return RunState.fileOf(pipeline, ".rows");
  }

  /** The nodes that have. A batch that is retried in a later pass still needs their rows. */
  public Set<String> handedOver() {
    return handedOver;
  }

  /** Whether the write's next commit replaces all the rows that its table has now. */
  public boolean willClear(NodeWrite write) {
    return state.isPending(write)
        && write.first().flowInto().map(clearedTables::get).filter(AtomicBoolean::get).isEmpty();
  }

  /** Logs the stack trace, and keeps what is safe to show. */
  public NodeOutcome.Failed failed(String node, List<WriteResult> writes, NodeFailure failure) {
    LoggerFactory.getLogger(Update.class)
        .error(
            "Node '{}' failed: {}",
            node,
            Failures.hide(ExceptionUtils.getStackTrace(failure), pipeline.secrets()));
    return failure.outcome(node, writes, pipeline.secrets());
  }

  /**
   * Where nodes that are executed alone leave their rows: computing them again might give others.
   */
  public static Path executedRowsOf(PipelineSpec pipeline) {
    return RunState.fileOf(pipeline, ".executed");
  }
}
