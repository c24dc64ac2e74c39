package io.sluice.write;

import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.format.files.FolderTarget;
import io.sluice.merge.state.StateFolder;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import io.sluice.storage.StreamCheckpointLog;
import io.sluice.storage.TargetLocation;
import io.sluice.stored.StoredFormat;
import io.sluice.write.ownership.WriterTransactions;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;

/**
 * Looks for a newer Sluice's data ahead of work that has several steps, so that none of them is
 * taken. Any other failure is left to the step that meets it: a broken table can still be dropped.
 */
public final class FormatChecks {
  private FormatChecks() {}

  /** A table with the CDC state of all its writers, or a folder of plain files. */
  public static void ofTarget(SparkSession session, TargetSpec target) {
    only(
        () -> {
          if (target.format() == Format.DELTA) {
            DeltaTarget table = new DeltaTarget(session, target);
            ofMergeStates(table, table.latest());
          } else {
            new FolderTarget(session, target).latest();
          }
        });
  }

  /** With the state of its sources. */
  public static void ofCheckpoint(SparkSession session, String location) {
    only(
        () -> {
          TargetLocation place = TargetLocation.ofCheckpoint(session, location);
          place.run(new StreamCheckpointLog(place.storage())::checkFormats);
        });
  }

  public static void ofMergeStates(DeltaTarget table, DeltaSnapshot snapshot) {
    // Finding the markers takes a pass over the whole log.
    Path folder = new Path(table.root(), DeltaTarget.MERGE_STATE);
    if (table.place().exists(folder)) {
      WriterTransactions.mergeStatesIn(snapshot)
          .forEach(
              (marker, writer) ->
                  new StateFolder(table, writer).checkFormat(snapshot.marker(marker)));
    }
  }

  private static void only(Runnable check) {
    try {
      check.run();
    } catch (RuntimeException failure) {
      StoredFormat.rethrowIfNewer(failure);
    }
  }
}
