package io.sluice.bridge;

import io.delta.kernel.TableManager;
import io.delta.kernel.internal.SnapshotImpl;
import io.delta.kernel.internal.snapshot.LogSegment;
import io.delta.kernel.utils.FileStatus;
import java.io.IOException;
import java.util.List;

/** Writes the checkpoints that follow Kernel's commits. */
final class Checkpoints {
  private static final long LARGE_BYTES = 1 << 20;
  private static final int LONGEST_INTERVAL = 100;

  private Checkpoints() {}

  /** Called at each multiple of the table's interval. */
  static void write(TableLog log, TableDefinition table) throws IOException {
    // Unlike Kernel's hook, a snapshot loaded as the latest also removes expired log files.
    SnapshotImpl latest =
        (SnapshotImpl) TableManager.loadSnapshot(log.root().toString()).build(log.engine());
    if (!table.properties().containsKey("delta.checkpointInterval")
        && canWait(latest.getLogSegment())) {
      return;
    }
    if (table.layout().clusterBy().isEmpty()) {
      latest.writeCheckpoint(log.engine());
    } else {
      // Kernel's checkpoints forget which files are clustered, and OPTIMIZE would redo them all.
      log.latestWithSpark().checkpoint();
    }
  }

  /**
   * A checkpoint lists every file anew, which a few small commits to a large table do not repay.
   */
  private static boolean canWait(LogSegment log) {
    long checkpointBytes = bytesOf(log.getCheckpoints());
    return checkpointBytes > LARGE_BYTES
        && log.getDeltas().size() < LONGEST_INTERVAL
        && bytesOf(log.getDeltas()) < checkpointBytes / 10;
  }

  private static long bytesOf(List<FileStatus> files) {
    return files.stream().mapToLong(FileStatus::getSize).sum();
  }
}
