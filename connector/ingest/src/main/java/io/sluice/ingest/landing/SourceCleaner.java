package io.sluice.ingest.landing;

import io.sluice.ingest.schema.FileScan;
import io.sluice.spec.FileOptions;
import io.sluice.storage.StateFile;
import io.sluice.storage.Storage;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes or archives the files of a completed batch. Spark's own cleaner takes every path that it
 * has listed: also a file that the batch passed over, or one that has since been replaced.
 */
final class SourceCleaner {
  private static final Logger LOG = LoggerFactory.getLogger(SourceCleaner.class);

  /** By batch: the time of each file that it reads, under the file's path below the folder. */
  record Pending(Map<Long, Map<String, Long>> batches) {}

  private final FileScan scan;
  private final FileSystem files;
  private final StateFile<Pending> state;

  SourceCleaner(SparkSession session, Path checkpoint, FileScan scan) throws IOException {
    this.scan = scan;
    files = new Storage(session, scan.landing().folder(), scan.options().values()).files();
    state =
        new StateFile<>(
            session, new Path(checkpoint, "cleaning.json"), scan.options(), Pending.class);
  }

  /**
   * A restart plans a batch again, even one that is complete. Which plan was run is unknown, so
   * only the files that are the same in all of them count.
   */
  void planned(long batch, List<FileStatus> read) {
    Map<String, Long> times = new TreeMap<>();
    read.forEach(
        file -> times.put(scan.landing().relative(file.getPath()), file.getModificationTime()));
    Map<Long, Map<String, Long>> batches = pending();
    times.entrySet().retainAll(batches.getOrDefault(batch, times).entrySet());
    batches.put(batch, times);
    state.write(new Pending(batches));
  }

  void completed(long batch) {
    NavigableMap<Long, Map<String, Long>> batches = pending();
    Map<Long, Map<String, Long>> done = batches.headMap(batch, true);
    if (!done.isEmpty()) {
      done.values().forEach(times -> times.forEach(this::clean));
      done.clear();
      state.write(new Pending(batches));
    }
  }

  private NavigableMap<Long, Map<String, Long>> pending() {
    return new TreeMap<>(state.read().map(Pending::batches).orElse(Map.of()));
  }

  private void clean(String name, long time) {
    Path file = scan.landing().resolve(name);
    try {
      if (files.getFileStatus(file).getModificationTime() != time) {
        LOG.warn("cleanSource leaves '{}', which has changed since it was read", name);
      } else if (!remove(file)) {
        LOG.warn("cleanSource could not remove '{}'", name);
      }
    } catch (FileNotFoundException gone) {
      LOG.debug("'{}' is gone already", name);
    } catch (IOException failure) {
      LOG.warn("cleanSource could not remove '{}'", name, failure);
    }
  }

  /** As in Spark, the archive holds a file under its whole path. */
  private boolean remove(Path file) throws IOException {
    Optional<String> archive = scan.options().get(FileOptions.ARCHIVE);
    if (archive.isEmpty()) {
      return files.delete(file, false);
    }
    Path kept = Path.mergePaths(new Path(archive.get()), file);
    return !files.exists(kept) && files.mkdirs(kept.getParent()) && files.rename(file, kept);
  }
}
