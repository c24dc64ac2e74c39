package io.sluice.format.delta.log;

import io.delta.kernel.exceptions.KernelException;
import io.delta.kernel.internal.SnapshotImpl;
import io.delta.kernel.internal.TableConfig;
import io.delta.kernel.internal.actions.Metadata;
import io.delta.kernel.internal.checkpoints.CheckpointMetaData;
import io.delta.kernel.internal.checkpoints.Checkpointer;
import io.delta.kernel.internal.snapshot.LogSegment;
import io.delta.kernel.internal.snapshot.MetadataCleanup;
import io.delta.kernel.internal.util.FileNames;
import io.delta.kernel.utils.FileStatus;
import io.sluice.format.delta.action.Commit;
import io.sluice.format.delta.protocol.TableDefinition;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * Writes a table's checkpoints. Kernel's own break the protocol: they drop the tombstones of the
 * checkpoint before, so VACUUM deletes files too early, and they list a restored file both as added
 * and as removed. delta-spark's are right, but cost several Spark jobs.
 */
public final class LogCheckpoints {
  private static final long LARGE_BYTES = 1 << 20;
  private static final int LONGEST_INTERVAL = 100;

  private final TableLog log;
  private final SnapshotImpl snapshot;
  private final LogSegment segment;
  private final VerifiedCheckpoint verified;

  /** For the table's latest version. */
  private LogCheckpoints(TableLog log) throws IOException {
    this.log = log;
    this.snapshot = log.kernelSnapshot();
    this.segment = snapshot.getLogSegment();
    this.verified = new VerifiedCheckpoint(log, segment);
  }

  /** After a commit by Kernel, at each multiple of the table's interval. */
  static void write(TableLog log) throws IOException {
    LogCheckpoints latest = new LogCheckpoints(log);
    if (!latest.hasCheckpoint() && !latest.canWait()) {
      latest.publish();
      latest.removeExpiredLogFiles();
    }
  }

  /**
   * The same after a commit by delta-spark. Its writer knows every kind of checkpoint, but would
   * copy the faults of the one before.
   */
  static void write(TableLog log, Runnable withDeltaSpark) throws IOException {
    Optional<LogCheckpoints> before = ifKernelReads(log);
    if (before.isPresent() && !before.get().hasCheckpoint() && before.get().isFaulty()) {
      before.get().publish();
      return;
    }
    withDeltaSpark.run();
    if (before.isPresent() && !before.get().hasCheckpoint()) {
      new LogCheckpoints(log).verified.record();
    }
  }

  /** Whether the last checkpoint lacks tombstones that the log still has, or hides a live file. */
  public static boolean needRepair(TableLog log) throws IOException {
    Optional<LogCheckpoints> latest = ifKernelReads(log);
    return latest.isPresent() && latest.get().isFaulty();
  }

  /** Writes a checkpoint that supersedes a faulty one. */
  public static void repair(TableLog log) throws IOException {
    // It needs a version of its own: readers hold on to the size of a checkpoint that they know.
    if (new LogCheckpoints(log).hasCheckpoint()) {
      commitNothing(log);
    }
    LogCheckpoints latest = new LogCheckpoints(log);
    if (!latest.hasCheckpoint()) {
      latest.publish();
    }
  }

  /** A rival that wins the race has made a new version just as well. */
  private static void commitNothing(TableLog log) {
    KernelSnapshot snapshot = KernelSnapshot.load(log);
    TableDefinition table = snapshot.definition().orElseThrow();
    Optional<KernelTransaction> kernel = snapshot.begin(table);
    if (kernel.isPresent()) {
      kernel.get().commit(Commit.ofUpkeep(table));
      return;
    }
    SparkSnapshot same = log.latestWithSpark();
    same.begin()
        .commit(
            Commit.ofUpkeep(same.definition().orElseThrow()),
            Optional.empty(),
            Optional.empty(),
            Optional.empty());
  }

  /** Kernel has written no checkpoint for a table with a feature that it cannot read. */
  private static Optional<LogCheckpoints> ifKernelReads(TableLog log) throws IOException {
    try {
      return Optional.of(new LogCheckpoints(log));
    } catch (KernelException unknownFeature) {
      return Optional.empty();
    }
  }

  private boolean hasCheckpoint() {
    return segment.getCheckpointVersionOpt().equals(Optional.of(segment.getVersion()));
  }

  private boolean isFaulty() throws IOException {
    if (verified.isLatest()) {
      return false;
    }
    Tombstones tombstones = tombstones();
    try (CheckpointRows rows = new CheckpointRows(log.engine(), segment, tombstones)) {
      rows.forEachRemaining(batch -> {});
    }
    return tombstones.correctTheCheckpoint();
  }

  private void publish() throws IOException {
    long version = segment.getVersion();
    try (CheckpointRows rows = new CheckpointRows(log.engine(), segment, tombstones())) {
      new WholeCheckpoints(log.storage())
          .writeParquetFileAtomically(
              FileNames.checkpointFileSingular(snapshot.getLogPath(), version).toString(), rows);
      new Checkpointer(snapshot.getLogPath())
          .writeLastCheckpointFile(
              log.engine(), new CheckpointMetaData(version, rows.count(), Optional.empty()));
    }
    verified.record(version);
  }

  private Tombstones tombstones() throws IOException {
    long expiry =
        System.currentTimeMillis()
            - TableConfig.TOMBSTONE_RETENTION.fromMetadata(snapshot.getMetadata());
    return new Tombstones(
        log.engine(), expiry, segment.getCheckpoints(), verified.unverifiedHistory(expiry));
  }

  private void removeExpiredLogFiles() throws IOException {
    Metadata table = snapshot.getMetadata();
    if (TableConfig.EXPIRED_LOG_CLEANUP_ENABLED.fromMetadata(table)) {
      MetadataCleanup.cleanupExpiredLogs(
          log.engine(),
          System::currentTimeMillis,
          snapshot.getDataPath(),
          TableConfig.LOG_RETENTION.fromMetadata(table));
    }
  }

  /**
   * A checkpoint lists every file anew, which a few small commits to a large table do not repay.
   */
  private boolean canWait() {
    long checkpointBytes = bytesOf(segment.getCheckpoints());
    return verified.isLatest()
        && !snapshot.getMetadata().getConfiguration().containsKey("delta.checkpointInterval")
        && checkpointBytes > LARGE_BYTES
        && segment.getDeltas().size() < LONGEST_INTERVAL
        && bytesOf(segment.getDeltas()) < checkpointBytes / 10;
  }

  private static long bytesOf(List<FileStatus> files) {
    return files.stream().mapToLong(FileStatus::getSize).sum();
  }
}
