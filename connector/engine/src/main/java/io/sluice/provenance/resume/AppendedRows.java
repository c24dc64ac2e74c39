package io.sluice.provenance.resume;

import io.sluice.datafile.NewFile;
import io.sluice.format.delta.history.RemovedRows;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.format.files.FolderState;
import io.sluice.format.files.FolderTarget;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import java.util.Collections;
import java.util.Set;
import org.apache.spark.sql.SparkSession;

/** The rows that some of the runner's transactions, by their versions, have added to a target. */
public record AppendedRows(SparkSession session, TargetSpec target, Set<Long> transactions) {
  /** Whether someone has removed those of one of them. A folder knows only its last commit. */
  public boolean areGone() {
    if (target.format() == Format.DELTA) {
      DeltaTarget table = new DeltaTarget(session, target);
      long last = table.latest().version();
      return table
          .place()
          .get(() -> new RemovedRows(table.log()).versionAmong(last, transactions))
          .isPresent();
    }
    FolderTarget folder = new FolderTarget(session, target);
    folder.finishLastCommit();
    FolderState last = folder.latest();
    return !Collections.disjoint(last.markers().values(), transactions)
        && !last.added().isEmpty()
        && last.added().stream()
            .noneMatch(file -> folder.place().exists(NewFile.resolve(folder.place().root(), file)));
  }
}
