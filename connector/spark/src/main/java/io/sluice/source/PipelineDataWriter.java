package io.sluice.source;

import io.sluice.write.RowRouter;
import io.sluice.write.TaskPlan;
import java.io.IOException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.write.DataWriter;
import org.apache.spark.sql.connector.write.DataWriterFactory;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.connector.write.streaming.StreamingDataWriterFactory;

/** A task's side of a write. */
record PipelineDataWriter(RowRouter router) implements DataWriter<InternalRow> {

  record Factory(TaskPlan plan) implements DataWriterFactory, StreamingDataWriterFactory {
    @Override
    public DataWriter<InternalRow> createWriter(int partitionId, long taskId, long epochId) {
      return createWriter(partitionId, taskId);
    }

    @Override
    public DataWriter<InternalRow> createWriter(int partitionId, long taskId) {
      return new PipelineDataWriter(plan.open(partitionId, Long.toString(taskId)));
    }
  }

  @Override
  public void write(InternalRow row) throws IOException {
    router.route(row);
  }

  @Override
  public WriterCommitMessage commit() throws IOException {
    return new TaskMessage(router.finish());
  }

  @Override
  public void abort() {
    router.abort();
  }

  @Override
  public void close() {
    router.close();
  }
}
