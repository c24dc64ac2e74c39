package io.sluice.target;

import io.sluice.bridge.ParquetFormat;
import io.sluice.bridge.RowProgram;
import io.sluice.error.Refusals;
import java.io.Serializable;
import java.net.URI;
import java.util.List;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * All that a task needs to turn rows into one table's data files.
 *
 * @param writeId in the name of every file, so that a failed write can find its own
 * @param schema the row after {@code shape}, with the table's logical names
 * @param partitionNames physical names, in the order of {@code partitionOrdinals}
 * @param maxRowsPerFile 0 for no limit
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
    ParquetFormat format,
    StatisticsPlan statistics,
    long maxRowsPerFile)
    implements Serializable {

  /** In every data file's name: tells a rival's uncommitted files from a stranger's data. */
  static final String MARK = ".sluice.";

  /** The attempt makes names unique across retried and speculative tasks. */
  public TaskOutput open(int partition, long attempt) {
    return new TaskOutput(this, partition, attempt);
  }
}
