package io.sluice.storage;

import io.sluice.filesystem.Parallel;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** Files and folders that nothing needs. They are found first, so that a dry run can count them. */
public record UnusedFiles(List<FileStatus> entries, long files, long bytes) {
  public static final UnusedFiles NONE = new UnusedFiles(List.of(), 0, 0);

  private static final String ID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";

  /** The id of a write, in the name of a file or folder. */
  public static final Pattern WRITE_ID = Pattern.compile(ID);

  /** A folder goes with all that is in it. */
  public static UnusedFiles of(Storage storage, List<FileStatus> entries) throws IOException {
    List<FileStatus> files = new ArrayList<>();
    for (FileStatus entry : entries) {
      files.addAll(filesIn(storage, entry));
    }
    return new UnusedFiles(
        List.copyOf(entries), files.size(), files.stream().mapToLong(FileStatus::getLen).sum());
  }

  /** Those of some staging folders in which nothing has been written since a time. */
  public static UnusedFiles idle(Storage storage, List<FileStatus> folders, Instant since)
      throws IOException {
    List<FileStatus> idle = new ArrayList<>();
    for (FileStatus folder : folders) {
      // An object store dates no folders, so a folder's own time counts only while it is empty.
      long written =
          filesIn(storage, folder).stream()
              .mapToLong(FileStatus::getModificationTime)
              .max()
              .orElse(folder.getModificationTime());
      if (written < since.toEpochMilli()) {
        idle.add(folder);
      }
    }
    return of(storage, idle);
  }

  /** The folders whose name is a prefix and a write's id. */
  public static List<FileStatus> stagingFolders(Storage storage, Path parent, String prefix)
      throws IOException {
    Pattern name = Pattern.compile(Pattern.quote(prefix) + ID);
    return storage.list(parent).stream()
        .filter(entry -> entry.isDirectory() && name.matcher(entry.getPath().getName()).matches())
        .toList();
  }

  public List<Path> paths() {
    return entries.stream().map(FileStatus::getPath).toList();
  }

  public void delete(TargetLocation place) {
    place.run(() -> Parallel.forEach(paths(), place.storage()::delete));
  }

  private static List<FileStatus> filesIn(Storage storage, FileStatus entry) throws IOException {
    if (!entry.isDirectory()) {
      return List.of(entry);
    }
    List<FileStatus> files = new ArrayList<>();
    for (FileStatus child : storage.list(entry.getPath())) {
      files.addAll(filesIn(storage, child));
    }
    return files;
  }
}
