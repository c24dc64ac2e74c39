package io.sluice.format.delta.log;

import io.sluice.filesystem.Parallel;
import io.sluice.interop.Scala;
import io.sluice.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.hadoop.fs.BulkDelete;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.util.FileNames;

/**
 * Deletes a Delta log where no folder can be renamed, so that after each step a reader finds the
 * whole table, an empty one, or none.
 *
 * <p>Without its newest commits a log shows old rows, and without its oldest it cannot be read. So
 * a checkpoint first takes the place of the history. That and the last commit need each other, and
 * go in one request. A store without bulk deletes gets the commits of an empty table beneath the
 * checkpoint, which then go newest first.
 */
public record LogRemoval(TableLog log) {
  /** Each version costs two requests, one of which cannot overlap with others. */
  private static final int MOST_VERSIONS_TO_UNWIND = 1000;

  /** It is there from the start of a drop to its end. A file, since no folder has a date. */
  public static Path markIn(Path table) {
    return new Path(table, "_sluice_dropped/_unfinished");
  }

  /** What stays in the log's folder is no table, and may go in any order. */
  public void run() throws IOException {
    Storage storage = log.storage();
    Snapshot latest = checkpointed();
    Path last = log.commitFile(latest.version());
    List<Path> checkpoint = new ArrayList<>();
    List<Path> unneeded = new ArrayList<>();
    for (Path file : files()) {
      if (latest.version() > 0
          && FileNames.isCheckpointFile(file)
          && FileNames.checkpointVersion(file) == latest.version()) {
        checkpoint.add(file);
      } else if (!file.equals(last)) {
        unneeded.add(file);
      }
    }
    Parallel.forEach(unneeded, storage::delete);

    List<Path> rest = Stream.concat(Stream.of(last), checkpoint.stream()).toList();
    try (BulkDelete request = storage.files().createBulkDelete(last.getParent())) {
      if (request.pageSize() >= rest.size()) {
        if (!request.bulkDelete(rest).isEmpty()) {
          throw new IOException("Could not delete the last version of the log");
        }
        return;
      }
    }
    if (latest.version() <= MOST_VERSIONS_TO_UNWIND) {
      unwind(latest, checkpoint);
      return;
    }
    for (Path file : rest) {
      storage.delete(file);
    }
  }

  /**
   * Deletes a last commit or checkpoint whose partner a drop has deleted. False if the log is in
   * any other state: a table may have outlived its drop, and the mark with it.
   */
  boolean deleteRemains() throws IOException {
    if (!log.storage().exists(markIn(log.root()))) {
      return false;
    }
    List<Path> files = files();
    boolean areRemains =
        files.stream().allMatch(FileNames::isCheckpointFile)
            || (files.size() == 1
                && FileNames.isDeltaFile(files.get(0))
                && FileNames.deltaVersion(files.get(0)) > 0);
    if (areRemains) {
      Parallel.forEach(files, log.storage()::delete);
    }
    return areRemains && !files.isEmpty();
  }

  private void unwind(Snapshot latest, List<Path> checkpoint) throws IOException {
    Storage storage = log.storage();
    // A table may need the time in its commits' descriptions.
    String blank =
        log.firstLineOf(latest.version())
            .filter(line -> line.startsWith("{\"commitInfo\""))
            .orElse("{\"commitInfo\":{}}");
    String creation = String.join("\n", blank, latest.protocol().json(), withNewId(latest));
    Parallel.forEach(
        LongStream.rangeClosed(0, latest.version()).boxed().toList(),
        version -> storage.replace(log.commitFile(version), version == 0 ? creation : blank));
    Parallel.forEach(checkpoint, storage::delete);
    for (long version = latest.version(); version >= 0; version--) {
      storage.delete(log.commitFile(version));
    }
  }

  private List<Path> files() throws IOException {
    return log.storage().list(log.commitFile(0).getParent()).stream()
        .filter(FileStatus::isFile)
        .map(FileStatus::getPath)
        .toList();
  }

  private Snapshot checkpointed() throws IOException {
    Snapshot latest = load();
    if (needsCheckpoint(latest)) {
      log.sparkLog().checkpoint(latest, Scala.none());
      latest = load();
    }
    // Delta only logs a checkpoint that fails.
    if (needsCheckpoint(latest)) {
      throw new IOException("Could not write a checkpoint of version " + latest.version());
    }
    return latest;
  }

  private Snapshot load() {
    log.forget();
    return log.sparkSnapshot();
  }

  private static boolean needsCheckpoint(Snapshot latest) {
    return latest.version() > Math.max(0, latest.checkpointProvider().version());
  }

  /** The properties stay, since they say whose the table is. The new id stops its streams. */
  private static String withNewId(Snapshot table) {
    return table.metadata().json().replace(table.metadata().id(), UUID.randomUUID().toString());
  }
}
