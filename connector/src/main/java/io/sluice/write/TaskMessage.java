package io.sluice.write;

import io.sluice.sink.TaskReport;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.sql.connector.write.WriterCommitMessage;

/**
 * A task's report on its way to the driver. It travels as bytes, because the application's
 * serializer carries it, and Kryo cannot take records.
 */
final class TaskMessage implements WriterCommitMessage {
  private static final long serialVersionUID = 1L;

  private final byte[] report;

  TaskMessage(TaskReport report) {
    this.report = SerializationUtils.serialize(report);
  }

  static List<TaskReport> reports(WriterCommitMessage[] messages) {
    return Arrays.stream(messages).map(message -> ((TaskMessage) message).report()).toList();
  }

  /** Read here and not by a library, whose class loader would not see a jar given by --jars. */
  private TaskReport report() {
    try (ObjectInputStream bytes = new ObjectInputStream(new ByteArrayInputStream(report))) {
      return (TaskReport) bytes.readObject();
    } catch (IOException | ClassNotFoundException unreadable) {
      throw new IllegalStateException("A task's report cannot be read", unreadable);
    }
  }
}
