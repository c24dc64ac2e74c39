package io.sluice.run.exec;

import io.sluice.Sluice;
import io.sluice.api.WriteResult;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeWrite;
import io.sluice.provenance.QueryFingerprint;
import io.sluice.run.edit.Verdict;
import io.sluice.run.state.RunState;
import io.sluice.run.update.DuplicateGuard;
import io.sluice.run.update.WriteOptions;
import io.sluice.spec.TransactionId;
import io.sluice.write.input.InputReads;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.storage.StorageLevel;
import org.jspecify.annotations.Nullable;

/** Computes a node's rows once, and gives them to each of its writes. */
final class BatchStrategy extends NodeStrategy {
  private @Nullable Dataset<Row> kept;
  private @Nullable QueryFingerprint query;

  BatchStrategy(NodeContext context) {
    super(context);
  }

  @Override
  boolean attempt(SparkSession session) {
    if (node.writes().stream().allMatch(update.state()::isOver)) {
      completed = node.writes().size(); // Its source may be long gone.
    } else if (completed < node.writes().size()) {
      Dataset<Row> input = inputOf(session);
      for (; completed < node.writes().size(); completed++) {
        NodeWrite write = node.writes().get(completed);
        results.add(context.inTurn(write, clears -> save(input, write, clears)));
      }
    }
    context.defineViews(session);
    return true;
  }

  @Override
  boolean mayRecompute() {
    return completed == 0;
  }

  /** One that appends would add its whole input again. */
  @Override
  boolean isRepeatable() {
    return node.sinks().stream()
        .allMatch(sink -> sink.replacesRows() || sink.spec().merge().isPresent());
  }

  /** Once one write has had the rows, a retry must give the same to the others. */
  private Dataset<Row> inputOf(SparkSession session) {
    if (kept == null || completed == 0) {
      Dataset<Row> rows = context.compute(session, node.writes().get(0));
      query = QueryFingerprint.of(rows);
      kept =
          node.writes().size() > 1
              ? InputReads.materialize(rows, targets(session), BatchStrategy::fixed)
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
    if (write.first().once()) {
      // Any version makes version 0 a repeated commit, until a refresh forgets it.
      transaction =
          new TransactionId(
              RunState.onceApplication(write.first().key()), clears ? transaction.version() : 0);
    }
    Verdict verdict = context.admit(rows.sparkSession(), write, Objects.requireNonNull(query));
    WriteOptions options =
        context.optionsOf(write, clears).stamped(verdict.stamps()).as(transaction);
    Optional<String> handover = context.task().handover();
    if (handover.isPresent() && write.sinks().contains(node.primarySink().orElseThrow())) {
      options.handingOver(handover.get());
    }
    if (update.state().isPending(write)) {
      new DuplicateGuard(rows.sparkSession(), update.pipeline(), update.state())
          .forget(node, write);
    }
    update.state().willWrite(write, List.of());
    rows.write().format("pipeline").options(options.toMap()).save();
    update.state().wrote(write);
    update.state().markFilled(node, write);
    return Sluice.lastResult(rows.sparkSession()).orElseThrow();
  }
}
