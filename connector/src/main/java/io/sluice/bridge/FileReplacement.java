package io.sluice.bridge;

import io.delta.storage.LogStore;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * Replaces a file on a store that would overwrite it in place, as Azure's does, and whose rename
 * does not overwrite. The new content is first stored whole as the file's successor, which stands
 * in for it between the deletion and the rename.
 */
record FileReplacement(Storage storage, LogStore store, Path file) {
  static Path successorOf(Path file) {
    return new Path(file.getParent(), "." + file.getName() + ".next");
  }

  void write(String line) throws IOException {
    if (storage.files().exists(successorOf(file))) {
      finish(); // That of a writer that died.
    }
    store.write(successorOf(file), List.of(line).iterator(), false, storage.configuration());
    finish();
  }

  private void finish() throws IOException {
    FileSystem files = storage.files();
    if ((files.exists(file) && !files.delete(file, false))
        || !files.rename(successorOf(file), file)) {
      throw new IOException("Could not replace " + file.getName());
    }
  }
}
