package io.sluice.format.delta.log;

import io.delta.kernel.internal.snapshot.LogSegment;
import io.delta.kernel.internal.util.FileNames;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.FileStatus;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.hadoop.fs.Path;

/**
 * The last checkpoint that is known to have all its tombstones. Any other may be Kernel's, or built
 * on one of Kernel's, so the log before it is searched too. The record is only a hint: without it
 * that search goes further back.
 */
final class VerifiedCheckpoint {
  private static final String FILE = "_sluice_checkpoint";
  private static final long NONE = -1;

  private final TableLog log;
  private final Path file;
  private final long latest;
  private final long verified;

  /** The files before a checkpoint that may have tombstones which it lacks. */
  record History(List<FileStatus> commits, List<FileStatus> oldestCheckpoint) {}

  VerifiedCheckpoint(TableLog log, LogSegment segment) throws IOException {
    this.log = log;
    this.file = new Path(segment.getLogPath().toString(), FILE);
    this.latest = segment.getCheckpointVersionOpt().orElse(NONE);
    long recorded =
        latest == NONE ? NONE : NumberUtils.toLong(log.storage().readLine(file).orElse(""), NONE);
    this.verified = recorded <= latest ? recorded : NONE;
  }

  /** Also if the table has no checkpoint. */
  boolean isLatest() {
    return verified == latest;
  }

  /** Records the table's last checkpoint. */
  void record() throws IOException {
    if (!isLatest()) {
      record(latest);
    }
  }

  void record(long version) throws IOException {
    log.storage().replace(file, Long.toString(version));
  }

  /** A file that was written before the expiry has only expired tombstones. */
  History unverifiedHistory(long expiry) throws IOException {
    History history = new History(new ArrayList<>(), new ArrayList<>());
    if (isLatest()) {
      return history;
    }
    long oldest = NONE;
    String first =
        FileNames.listingPrefix(
            new io.delta.kernel.internal.fs.Path(file.getParent().toString()),
            Math.max(verified, 0));
    try (CloseableIterator<FileStatus> files = log.engine().getFileSystemClient().listFrom(first)) {
      while (files.hasNext()) {
        FileStatus next = files.next();
        String path = next.getPath();
        boolean isRecent = next.getModificationTime() > expiry;
        if (FileNames.isCommitFile(path)) {
          if (isRecent && FileNames.deltaVersion(path) <= latest) {
            history.commits().add(next);
          }
        } else if (FileNames.isCheckpointFile(path) && next.getSize() > 0) {
          long version = FileNames.checkpointVersion(path);
          oldest = oldest == NONE ? version : oldest;
          if (isRecent && version == oldest && version < latest) {
            history.oldestCheckpoint().add(next);
          }
        }
      }
    }
    return history;
  }
}
