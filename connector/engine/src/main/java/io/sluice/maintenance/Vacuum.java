package io.sluice.maintenance;

import io.sluice.filesystem.Folders;
import io.sluice.format.delta.history.FileHistory;
import io.sluice.format.delta.history.StreamPosition;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.table.CommitRoute;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.format.delta.table.TableFolder;
import io.sluice.format.files.FolderContents;
import io.sluice.format.files.FolderJournal;
import io.sluice.storage.EmptyFolders;
import io.sluice.storage.Storage;
import io.sluice.storage.UnusedFiles;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/**
 * Finds the data files that a table no longer needs. Delta's VACUUM knows no streams, and has one
 * age both for removed files and for those that a running write has yet to commit.
 */
public final class Vacuum {
  private static final String CHANGE_DATA = "_change_data";

  private final DeltaTarget target;
  private final DeltaSnapshot snapshot;
  private final Storage storage;

  /**
   * What may go, and what must wait.
   *
   * @param removed files that were in the table once
   * @param abandoned files that no commit names
   * @param held by stream, how many files would have gone but for it
   */
  public record Findings(UnusedFiles removed, UnusedFiles abandoned, Map<String, Long> held) {}

  public Vacuum(DeltaTarget target, DeltaSnapshot snapshot) {
    this.target = target;
    this.snapshot = snapshot;
    this.storage = target.place().storage();
  }

  /** The table's features of which it is not known what they do with files. */
  public static List<String> unknownFeatures(DeltaSnapshot snapshot) {
    return snapshot.protocol().features().stream()
        .filter(name -> !CommitRoute.isKnownFeature(name) && !name.startsWith("variantshredding"))
        .sorted()
        .toList();
  }

  /**
   * Changes nothing.
   *
   * @param streams asked only if there are files to judge
   */
  public Findings find(
      Instant removedBefore, Instant abandonedBefore, Supplier<List<StreamPosition>> streams)
      throws IOException {
    Map<String, FileStatus> files = new TreeMap<>();
    list(storage.list(storage.root()), "", files);
    Map<String, FileStatus> unused = new TreeMap<>();
    FileHistory history = new FileHistory(target.log(), files.keySet());
    history.unusedBy(snapshot).forEach(path -> unused.put(path, files.get(path)));
    Instant later = Collections.max(List.of(removedBefore, abandonedBefore));
    if (unused.values().stream().noneMatch(file -> isOlder(file, later))) {
      return new Findings(UnusedFiles.NONE, UnusedFiles.NONE, Map.of());
    }
    List<StreamPosition> readers = streams.get();
    Map<String, FileHistory.Trace> traces =
        history.trace(
            List.copyOf(unused.keySet()),
            readers.stream().mapToLong(StreamPosition::version).min().orElse(Long.MAX_VALUE));
    List<FileStatus> removed = new ArrayList<>();
    Map<String, FileStatus> unnamed = new TreeMap<>();
    Map<String, Long> held = new TreeMap<>();
    unused.forEach(
        (path, file) -> {
          FileHistory.Trace trace = traces.get(path);
          if (trace == null) {
            unnamed.put(path, file);
          } else if (trace.lastUsed().isBefore(removedBefore) && isOlder(file, removedBefore)) {
            List<String> behind =
                readers.stream()
                    .filter(stream -> stream.needs(trace))
                    .map(StreamPosition::reader)
                    .distinct()
                    .toList();
            behind.forEach(stream -> held.merge(stream, 1L, Long::sum));
            if (behind.isEmpty()) {
              removed.add(file);
            }
          }
        });
    // A table that was dropped and made anew meanwhile has another log than these files had.
    return target.latest().tableId().equals(snapshot.tableId())
        ? new Findings(
            UnusedFiles.of(storage, removed),
            UnusedFiles.of(storage, abandoned(unnamed, abandonedBefore)),
            held)
        : new Findings(UnusedFiles.NONE, UnusedFiles.NONE, Map.of());
  }

  /** Without the files of a write that seemed dead, and has committed after all. */
  public UnusedFiles stillUnused(UnusedFiles abandoned) {
    Set<String> names = abandoned.paths().stream().map(Path::getName).collect(Collectors.toSet());
    FileHistory history = new FileHistory(target.log(), names);
    Set<String> unused = new HashSet<>(history.unusedBy(target.latest()));
    // No snapshot has its change files, nor those that a later commit has removed already.
    unused.retainAll(
        Set.copyOf(target.place().get(() -> history.unnamedAfter(snapshot.version()))));
    List<FileStatus> files =
        abandoned.entries().stream()
            .filter(file -> unused.contains(file.getPath().getName()))
            .toList();
    return target.place().get(() -> UnusedFiles.of(storage, files));
  }

  /** Only those of deleted files: any other empty folder may be about to get a write's first. */
  public void removeEmptyFolders(UnusedFiles deleted) throws IOException {
    new EmptyFolders(storage).deleteAbove(deleted.paths());
  }

  /** A write is alive for as long as any of its files is young. */
  private List<FileStatus> abandoned(Map<String, FileStatus> unnamed, Instant before) {
    Set<String> alive =
        unnamed.values().stream()
            .filter(file -> !isOlder(file, before))
            .flatMap(Vacuum::idsIn)
            .collect(Collectors.toSet());
    Pattern folders = TableFolder.dataFolders(snapshot.definition().orElseThrow());
    return unnamed.entrySet().stream()
        .filter(entry -> folders.matcher(dataFolderOf(entry.getKey())).matches())
        .map(Map.Entry::getValue)
        .filter(file -> isOlder(file, before) && idsIn(file).noneMatch(alive::contains))
        // Any other name is that of a file which somebody has put there.
        .filter(file -> idsIn(file).findAny().isPresent())
        .toList();
  }

  private void list(List<FileStatus> entries, String prefix, Map<String, FileStatus> found)
      throws IOException {
    for (FileStatus entry : entries) {
      String name = entry.getPath().getName();
      if (Folders.isHidden(name) && !name.equals(CHANGE_DATA)) {
        continue;
      }
      if (entry.isDirectory()) {
        List<FileStatus> inside = storage.list(entry.getPath());
        if (inside.stream().noneMatch(Vacuum::marksAnotherTarget)) {
          list(inside, prefix + name + "/", found);
        }
      } else if (TableFolder.isDataFile(entry.getPath())) {
        found.put(prefix + name, entry);
      }
    }
  }

  /** Change files lie in the same folders as data files, one level down. */
  private static String dataFolderOf(String path) {
    return path.replaceFirst("^" + CHANGE_DATA + "/", "").replaceFirst("[^/]*$", "");
  }

  private static boolean marksAnotherTarget(FileStatus entry) {
    return Set.of(TableFolder.DELTA_LOG, FolderJournal.FOLDER, FolderContents.SPARK_LOG, "_SUCCESS")
        .contains(entry.getPath().getName());
  }

  private static Stream<String> idsIn(FileStatus file) {
    return UnusedFiles.WRITE_ID.matcher(file.getPath().getName()).results().map(MatchResult::group);
  }

  private static boolean isOlder(FileStatus file, Instant time) {
    return file.getModificationTime() < time.toEpochMilli();
  }
}
