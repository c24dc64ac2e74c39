package io.sluice.format.delta.log;

import io.delta.kernel.defaults.internal.json.JsonUtils;
import io.sluice.catalyst.Plans;
import io.sluice.format.delta.action.LiveFile;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.interop.Scala;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.RowTracking;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddFile;

/** Reads chosen files of a table by Delta's own scan, with deletion vectors and column mapping. */
public final class TableFiles {
  private final TableLog log;

  public TableFiles(TableLog log) {
    this.log = log;
  }

  /** The table's columns, and then those that {@link #trackingColumns} names. */
  public Dataset<Row> read(List<LiveFile> files) {
    DeltaLog sparkLog = log.sparkLog();
    org.apache.spark.sql.delta.Snapshot snapshot =
        sparkLog.update(false, Scala.none(), Scala.none());
    Dataset<Row> rows =
        sparkLog.createDataFrame(
            snapshot,
            Scala.seq(files.stream().map(TableFiles::actionOf).toList()),
            false,
            Scala.none());
    return Plans.frame(
        log.session(),
        Plans.of(
            RowTracking.preserveRowTrackingColumns(
                log.fileOptions().decrypting(log.session(), rows), snapshot)));
  }

  /** A row's id and then the version that last changed it; none without row tracking. */
  public static List<String> trackingColumns(TableDefinition table) {
    return Stream.of("RowId", "RowCommitVersion")
        .filter(name -> table.isEnabled("delta.enableRowTracking"))
        .map(name -> table.properties().get("delta.rowTracking.materialized" + name + "ColumnName"))
        .filter(Objects::nonNull)
        .toList();
  }

  /** Kernel lists files without a job, and both libraries read the log's JSON. */
  public static AddFile actionOf(LiveFile file) {
    if (file instanceof SparkSnapshot.Entry entry) {
      return entry.action();
    }
    return (AddFile)
        Action.fromJson(
            "{\"add\":"
                + JsonUtils.rowToJson(((KernelSnapshot.Entry) file).action().toRow())
                + "}");
  }
}
