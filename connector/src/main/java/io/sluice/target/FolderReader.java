package io.sluice.target;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.spec.TargetSpec;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** Reads a folder of plain files with Spark's own source. */
public final class FolderReader {
  private FolderReader() {}

  /** The options are those of Spark's reader for the target's format. */
  public static Dataset<Row> read(
      SparkSession session,
      TargetSpec target,
      Map<String, String> options,
      Optional<StructType> schema,
      boolean streaming) {
    throw new PipelineException(
        ErrorCode.UNSUPPORTED, "This version reads only Delta.", "Use Spark's reader.");
  }
}
