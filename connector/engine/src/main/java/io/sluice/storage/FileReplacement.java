package io.sluice.storage;

import java.io.FileNotFoundException;
import java.io.IOException;
import org.apache.hadoop.fs.Path;

/**
 * Replaces a file on a store that would overwrite it in place, as Azure's does, and whose rename
 * does not overwrite. The new content is first stored whole as the file's successor, which stands
 * in for it between the deletion and the rename.
 */
record FileReplacement(Storage storage, Path file) {
  private static final int ATTEMPTS = 10;

  static Path successorOf(Path file) {
    return new Path(file.getParent(), "." + file.getName() + ".next");
  }

  /** A rival that replaces it at the same time may take either file away, so this tries again. */
  void write(String line) throws IOException {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      if (storage.exists(successorOf(file))) {
        finish(); // That of a writer that died.
      }
      if (storage.create(successorOf(file), line) && finish()) {
        return;
      }
    }
    throw new IOException("Could not replace " + file.getName());
  }

  private boolean finish() throws IOException {
    storage.delete(file);
    try {
      return storage.files().rename(successorOf(file), file);
    } catch (FileNotFoundException taken) {
      return false;
    }
  }
}
