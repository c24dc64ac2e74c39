package io.sluice.source;

import io.sluice.api.WriteResult;
import io.sluice.write.PlannedWrite;
import java.util.function.Consumer;
import org.apache.spark.sql.connector.write.BatchWrite;
import org.apache.spark.sql.connector.write.DataWriterFactory;
import org.apache.spark.sql.connector.write.PhysicalWriteInfo;
import org.apache.spark.sql.connector.write.WriterCommitMessage;

/** The driver's side of a batch write. */
record PipelineBatchWrite(PlannedWrite write, Consumer<WriteResult> onResult)
    implements BatchWrite {

  @Override
  public DataWriterFactory createBatchWriterFactory(PhysicalWriteInfo info) {
    return new PipelineDataWriter.Factory(write.tasks());
  }

  @Override
  public void commit(WriterCommitMessage[] messages) {
    onResult.accept(write.commit(TaskMessage.reports(messages)));
  }

  @Override
  public void abort(WriterCommitMessage[] messages) {
    write.abort();
  }
}
