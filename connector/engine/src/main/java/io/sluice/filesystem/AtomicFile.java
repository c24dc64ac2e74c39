package io.sluice.filesystem;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DSYNC;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** Replaces a local file without a session. {@code Storage.replace} does it on any storage. */
public final class AtomicFile {
  private AtomicFile() {}

  /** A reader, or a crash, finds the old content or the new. */
  public static void replace(Path file, String draftName, byte[] content) throws IOException {
    Path draft = file.resolveSibling(draftName);
    try {
      Files.deleteIfExists(draft); // That of a writer that died.
      Files.write(draft, content, CREATE_NEW, DSYNC);
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }
}
