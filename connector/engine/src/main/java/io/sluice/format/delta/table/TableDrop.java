package io.sluice.format.delta.table;

import io.sluice.format.delta.log.LogRemoval;
import io.sluice.format.delta.log.TableLog;
import io.sluice.storage.CommitTurn;
import io.sluice.storage.Storage;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.List;
import java.util.OptionalLong;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/**
 * Deletes a table so that, wherever it is cut short, a reader finds the whole table, an empty one
 * or none. The log goes first. A mark, made first and deleted last, tells the files that remain
 * from a stranger's.
 */
record TableDrop(Storage storage, TableFolder folder) {
  /** When a drop began that has not finished. */
  static OptionalLong unfinishedSince(Storage storage) throws IOException {
    try {
      return OptionalLong.of(
          storage.files().getFileStatus(markFile(storage)).getModificationTime());
    } catch (FileNotFoundException none) {
      return OptionalLong.empty();
    }
  }

  /** Needs the turn. */
  void run(TableLog log) throws IOException {
    Path mark = markFile(storage).getParent();
    storage.delete(mark);
    storage.files().create(markFile(storage), true).close();
    List<Path> contents = contents();
    Path logFolder = new Path(storage.root(), TableFolder.DELTA_LOG);
    if (!storage.renamesAtomically()) {
      new LogRemoval(log).run();
      storage.delete(logFolder);
    } else if (!storage.files().rename(logFolder, new Path(mark, "log"))
        && storage.exists(logFolder)) {
      throw new IOException("Could not move %s away".formatted(TableFolder.DELTA_LOG));
    }
    delete(contents);
  }

  /** Deletes what an earlier drop has left. Needs the turn, and that there is no table. */
  void finish() throws IOException {
    folder.checkFreeForNewTable();
    storage.delete(new Path(storage.root(), TableFolder.DELTA_LOG));
    delete(contents());
  }

  private List<Path> contents() throws IOException {
    return storage.list(storage.root()).stream()
        .filter(this::isTheTables)
        .map(FileStatus::getPath)
        .toList();
  }

  private boolean isTheTables(FileStatus entry) {
    String name = entry.getPath().getName();
    if (entry.isDirectory() && folder.isKeptAside(entry.getPath())) {
      return name.equals(DeltaTarget.MERGE_STATE);
    }
    return !name.equals(CommitTurn.LOCK_FILE) && !name.equals(TableFolder.DELTA_LOG);
  }

  private void delete(List<Path> contents) throws IOException {
    for (Path entry : contents) {
      storage.delete(entry);
    }
    storage.delete(new Path(markFile(storage).getParent(), "log"));
    storage.delete(markFile(storage).getParent());
    if (!storage.isLocal()) {
      storage.deleteIfEmpty(storage.root());
    }
  }

  private static Path markFile(Storage storage) {
    return LogRemoval.markIn(storage.root());
  }
}
