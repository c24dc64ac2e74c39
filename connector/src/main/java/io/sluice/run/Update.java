package io.sluice.run;

import io.sluice.api.WriteResult;
import io.sluice.spec.PipelineSpec;
import io.sluice.spec.TransactionId;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;
import org.slf4j.LoggerFactory;

/** What the nodes of one run or reset share. DLT calls that an update. */
final class Update {
  private final SparkSession session;
  private final PipelineSpec pipeline;
  private final RunOptions options;
  private final RunState state;
  private final StopSignal stop;
  private final EventLog events;
  private final RunListener listener;
  private final Map<String, TransactionId> transactions = new ConcurrentHashMap<>();

  Update(
      SparkSession session,
      PipelineSpec pipeline,
      RunOptions options,
      RunState state,
      StopSignal stop,
      EventLog events) {
    this.session = session;
    this.pipeline = pipeline;
    this.options = options;
    this.state = state;
    this.stop = stop;
    this.events = events;
    this.listener = new Listeners(List.of(events, options.listener()), pipeline.secrets());
  }

  /** The caller's. */
  SparkSession session() {
    return session;
  }

  PipelineSpec pipeline() {
    return pipeline;
  }

  RunOptions options() {
    return options;
  }

  RunState state() {
    return state;
  }

  StopSignal stop() {
    return stop;
  }

  EventLog events() {
    return events;
  }

  RunListener listener() {
    return listener;
  }

  /** The same for every attempt, until the node is {@link #done}. */
  TransactionId transactionOf(String node) {
    return transactions.computeIfAbsent(node, state::nextTransaction);
  }

  void done(String node) {
    transactions.remove(node);
  }

  /** Where nodes leave this run's rows for the batches below them. */
  Path handover() {
    return RunState.fileOf(pipeline, ".rows");
  }

  /** Logs the stack trace, and keeps what is safe to show. */
  NodeOutcome.Failed failed(String node, List<WriteResult> writes, NodeFailure failure) {
    LoggerFactory.getLogger(Update.class)
        .error(
            "Node '{}' failed: {}",
            node,
            Failures.hide(ExceptionUtils.getStackTrace(failure), pipeline.secrets()));
    return new NodeOutcome.Failed(
        node,
        List.copyOf(writes),
        failure.location().toString(),
        Failures.hide(failure.error(), pipeline.secrets()));
  }
}
