package io.sluice.datafile;

import io.sluice.catalyst.InternalRows;
import io.sluice.catalyst.RowProgram;
import io.sluice.error.Refusable;
import io.sluice.error.Refusals;
import io.sluice.schema.RowCheck;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TargetSpec;
import java.io.IOException;
import java.io.Serializable;
import java.net.URI;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * All that a task needs to turn rows into one target's data files.
 *
 * @param writeId in the name of every file, so that a failed write can find its own
 * @param schema the row after {@code shape}, with the table's logical names
 * @param partitionNames physical names, in the order of {@code partitionOrdinals}
 * @param maxRowsPerFile 0 for no limit
 * @param isPlain whether the files are read without a log, so that only their folders hold the
 *     partition values
 */
public record FilePlan(
    Refusals refusals,
    URI root,
    String writeId,
    @Nullable RowProgram shape,
    StructType schema,
    List<RowCheck> checks,
    List<Integer> partitionOrdinals,
    List<String> partitionNames,
    DataFormat format,
    StatisticsPlan statistics,
    long maxRowsPerFile,
    boolean isPlain)
    implements Refusable, Serializable {

  /**
   * In the name of every data file of a table: tells a rival's uncommitted files from a stranger's
   * data.
   */
  public static final String MARK = ".sluice.";

  public static long rowLimit(SparkSession session, TargetSpec target) {
    return Long.parseLong(
        target
            .fileOptions()
            .getOrDefault(
                SinkOptions.MAX_RECORDS_PER_FILE.key(),
                session.conf().get("spark.sql.files.maxRecordsPerFile")));
  }

  /** The attempt makes names unique across retried and speculative tasks. */
  public TaskOutput open(int partition, String attempt) {
    return new TaskOutput(this, partition, attempt);
  }

  /** For a task that is not a DataWriter's. */
  public TaskOutput openInCurrentTask() {
    TaskContext task = TaskContext.get();
    return open(task.partitionId(), Long.toString(task.taskAttemptId()));
  }

  /** Runs one job. */
  public List<NewFile> write(Dataset<Row> rows) {
    return InternalRows.run(rows, this::writeInCurrentTask).stream()
        .flatMap(Arrays::stream)
        .toList();
  }

  /** Writes all the rows of a task, or leaves no file. */
  NewFile[] writeInCurrentTask(Iterator<InternalRow> rows) throws IOException {
    TaskOutput output = openInCurrentTask();
    try {
      while (rows.hasNext()) {
        output.write(rows.next());
      }
      return output.finish().toArray(NewFile[]::new);
    } catch (IOException | RuntimeException failure) {
      output.abort();
      throw failure;
    }
  }

  /** Leaves out the root, which may hold a password. */
  @Override
  public String toString() {
    return "files of write %s to %s".formatted(writeId, refusals.target());
  }
}
