package io.sluice.source;

import io.sluice.catalyst.Serialized;
import io.sluice.write.TaskReport;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.connector.write.WriterCommitMessage;

/** A task's report on its way to the driver. */
final class TaskMessage implements WriterCommitMessage {
  private static final long serialVersionUID = 1L;

  private final byte[] report;

  TaskMessage(TaskReport report) {
    this.report = Serialized.bytesOf(report);
  }

  static List<TaskReport> reports(WriterCommitMessage[] messages) {
    return Arrays.stream(messages).map(message -> ((TaskMessage) message).report()).toList();
  }

  private TaskReport report() {
    return Serialized.valueIn(report);
  }
}
