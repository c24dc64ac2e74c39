package io.sluice.source;

import io.sluice.datafile.ScratchFiles;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.quality.Rules;
import io.sluice.schema.TargetInput;
import io.sluice.spec.TargetSpec;
import io.sluice.spec.TransactionId;
import io.sluice.stream.StreamingQueries;
import io.sluice.write.TaskPlan;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.write.DataWriter;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.PhysicalWriteInfo;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.connector.write.streaming.StreamingDataWriterFactory;
import org.apache.spark.sql.connector.write.streaming.StreamingWrite;

/**
 * The write of a continuous query. Its tasks never end, so they cannot follow a target that
 * changes; they only stage each epoch's rows, and the epoch's commit is a batch write of those.
 */
public final class ContinuousWrite implements StreamingWrite {
  private final SparkSession session;
  private final Refusals refusals;
  private final LogicalWriteInfo query;
  private final ScratchFiles staged;
  private final AtomicBoolean isFirstEpoch = new AtomicBoolean(true);
  private final BiConsumer<TransactionId, Dataset<Row>> save;

  private record Factory(TaskPlan plan) implements StreamingDataWriterFactory {
    @Override
    public DataWriter<InternalRow> createWriter(int partition, long task, long epoch) {
      return new PipelineDataWriter(plan.open(partition, task + "e" + epoch));
    }
  }

  public ContinuousWrite(
      SparkSession session,
      Refusals refusals,
      LogicalWriteInfo query,
      TargetSpec area,
      BiConsumer<TransactionId, Dataset<Row>> save) {
    this.session = session;
    this.refusals = refusals;
    this.query = query;
    this.staged = new ScratchFiles(session, area, TargetInput.of(query.schema()));
    this.save = save;
  }

  @Override
  public StreamingDataWriterFactory createStreamingWriterFactory(PhysicalWriteInfo info) {
    int cores = session.sparkContext().defaultParallelism();
    if (info.numPartitions() >= cores) {
      throw refusals.of(
          ErrorCode.UNSUPPORTED,
          "the %d tasks of the continuous query would hold all %d cores, and each commit needs one"
              .formatted(info.numPartitions(), cores),
          "Add a core, read fewer partitions, or use another trigger.");
    }
    return new Factory(
        new TaskPlan(
            staged.plan().writeId(),
            false,
            Rules.compile(session, refusals, query.schema(), List.of()),
            List.of(new TaskPlan.Outlet(TaskPlan.Rows.ALL, staged.plan()))));
  }

  @Override
  public void commit(long epoch, WriterCommitMessage[] messages) {
    StreamingQueries.commitEpoch(
        session,
        query.queryId(),
        () -> {
          staged.written(
              TaskMessage.reports(messages).stream()
                  .flatMap(report -> report.files().get(0).stream())
                  .toList());
          try {
            // Epochs come by the clock, and most may be empty. A run's first one creates or
            // refreshes, or takes back the rejects of an epoch that a crash cut short.
            if (isFirstEpoch.getAndSet(false) || !staged.files().isEmpty()) {
              save.accept(new TransactionId(query.queryId(), epoch), staged.read());
            }
          } finally {
            staged.forgetWritten();
          }
        });
  }

  /** Spark never calls this for a continuous query; its next start removes what is left. */
  @Override
  public void abort(long epoch, WriterCommitMessage[] messages) {
    staged.discard();
  }
}
