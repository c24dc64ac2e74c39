package io.sluice.target;

import io.sluice.bridge.DataFormat;
import io.sluice.bridge.Expressions;
import io.sluice.bridge.InternalRows;
import io.sluice.bridge.NewFile;
import io.sluice.bridge.RowProgram;
import io.sluice.error.Refusals;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TargetSpec;
import java.io.IOException;
import java.io.Serializable;
import java.net.URI;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Column;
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
    implements Serializable {

  /**
   * In the name of every data file of a table: tells a rival's uncommitted files from a stranger's
   * data.
   */
  static final String MARK = ".sluice.";

  static long rowLimit(SparkSession session, TargetSpec target) {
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

  /** Writes all the rows of such a task, or leaves no file. */
  public NewFile[] writeInCurrentTask(Iterator<InternalRow> rows) throws IOException {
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

  /** Writes further files of this write, from rows that were read from its own. */
  public List<NewFile> copy(Dataset<Row> shaped) {
    FilePlan plan =
        new FilePlan(
            refusals,
            root,
            writeId,
            null,
            schema,
            List.of(),
            partitionOrdinals,
            partitionNames,
            format,
            statistics,
            maxRowsPerFile,
            isPlain);
    Column[] columns =
        Arrays.stream(schema.fieldNames()).map(Expressions::column).toArray(Column[]::new);
    return InternalRows.run(shaped.select(columns), plan::writeInCurrentTask).stream()
        .flatMap(Arrays::stream)
        .toList();
  }

  /** Leaves out the root, which may hold a password. */
  @Override
  public String toString() {
    return "files of write %s to %s".formatted(writeId, refusals.target());
  }
}
