package io.sluice.format.delta.history;

import io.sluice.format.delta.action.LiveFile;
import io.sluice.format.delta.log.SparkSnapshot;
import io.sluice.format.delta.log.TableFiles;
import io.sluice.interop.Scala;
import java.time.Instant;
import java.util.OptionalLong;
import org.apache.spark.sql.delta.actions.AddFile;

/**
 * What the log says about a live file that decides whether it is worth rewriting.
 *
 * @param rows without the deleted ones; empty if it has no statistics
 * @param deletedShare how much of it a deletion vector hides, from 0 to 1
 * @param isClustered whether OPTIMIZE has laid it out by the table's clustering columns
 */
public record FileFacts(
    LiveFile file, OptionalLong rows, double deletedShare, Instant modified, boolean isClustered) {
  public static FileFacts of(LiveFile file) {
    AddFile action = TableFiles.actionOf(file);
    double unknownShare = action.deletionVector() == null ? 0 : 1;
    return new FileFacts(
        new SparkSnapshot.Entry(action),
        rowsOf(action),
        Scala.optional(action.deletedToPhysicalRecordsRatio())
            .map(Double.class::cast)
            .orElse(unknownShare),
        Instant.ofEpochMilli(action.modificationTime()),
        action.clusteringProvider().isDefined());
  }

  static OptionalLong rowsOf(AddFile action) {
    return Scala.optional(action.numLogicalRecords()).stream()
        .mapToLong(Long.class::cast)
        .findFirst();
  }
}
