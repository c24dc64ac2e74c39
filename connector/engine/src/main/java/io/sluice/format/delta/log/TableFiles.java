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
import org.apache.spark.sql.delta.RowTracking;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddFile;

/** Reads chosen files of a table by Delta's own scan, with deletion vectors and column mapping. */
public record TableFiles(TableLog log) {
  /** The table's columns, and then those that {@link #trackingColumns} names. */
  public Dataset<Row> read(List<LiveFile> files) {
    return read(
        log.sparkSnapshot(), files.stream().map(TableFiles::actionOf).toList(), log.fileOptions());
  }

  /** The same for a given version, with the keys that the options name. */
  public Dataset<Row> read(Snapshot snapshot, List<AddFile> files, ParquetOptions options) {
    Dataset<Row> stored =
        snapshot.deltaLog().createDataFrame(snapshot, Scala.seq(files), false, Scala.none());
    Dataset<Row> rows = options.decrypting(log.session(), stored);
    return Plans.frame(
        log.session(), Plans.of(RowTracking.preserveRowTrackingColumns(rows, snapshot)));
  }

  /** A row's id and then the version that last changed it; none without row tracking. */
  public static List<String> trackingColumns(TableDefinition table) {
    if (!table.isEnabled("delta.enableRowTracking")) {
      return List.of();
    }
    return Stream.of("RowId", "RowCommitVersion")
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
