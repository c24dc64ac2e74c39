package io.sluice.source;

import io.sluice.api.WriteResult;
import io.sluice.spec.SinkSpec;
import io.sluice.write.PlannedWrite;
import io.sluice.write.ownership.OverwriteScope;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.write.BatchWrite;
import org.apache.spark.sql.connector.write.DataWriterFactory;
import org.apache.spark.sql.connector.write.PhysicalWriteInfo;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.jspecify.annotations.Nullable;

/** The driver's side of a batch write, and its counts for the Spark UI. */
final class PipelineWrite implements Write, BatchWrite {
  private final SinkSpec spec;
  private final OverwriteScope scope;
  private final @Nullable PlannedWrite write;
  private final Consumer<WriteResult> onResult;
  private final AtomicReference<WriteResult> result = new AtomicReference<>();

  /** A write that needs no input has no plan, and Spark never runs it. */
  PipelineWrite(
      SinkSpec spec,
      OverwriteScope scope,
      @Nullable PlannedWrite write,
      Consumer<WriteResult> onResult) {
    this.spec = spec;
    this.scope = scope;
    this.write = write;
    this.onResult = onResult;
  }

  @Override
  public String description() {
    return "pipeline "
        + spec.target()
        + (scope instanceof OverwriteScope.Matching rows ? " where " + rows.text() : "");
  }

  @Override
  public BatchWrite toBatch() {
    return this;
  }

  @Override
  public DataWriterFactory createBatchWriterFactory(PhysicalWriteInfo info) {
    return new PipelineDataWriter.Factory(Objects.requireNonNull(write).tasks());
  }

  @Override
  public void commit(WriterCommitMessage[] messages) {
    WriteResult committed = Objects.requireNonNull(write).commit(TaskMessage.reports(messages));
    onResult.accept(committed);
    result.set(committed);
  }

  @Override
  public void abort(WriterCommitMessage[] messages) {
    Objects.requireNonNull(write).abort();
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return WriteMetric.declare(spec);
  }

  /** From the driver, because the metrics of tasks would count a retried one twice. */
  @Override
  public CustomTaskMetric[] reportDriverMetrics() {
    WriteResult committed = result.get();
    return committed == null ? new CustomTaskMetric[0] : WriteMetric.report(committed);
  }

  @Override
  public String toString() {
    return description();
  }
}
