package io.sluice.storage;

import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.function.Predicate;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Removes the folders that a write left empty. Only on a local disk, where the system refuses to
 * remove one that a rival has just put a file in; Hadoop would look first and delete after.
 */
public record EmptyFolders(Storage storage) {
  private static final Logger LOG = LoggerFactory.getLogger(EmptyFolders.class);

  public void deleteUnder(Predicate<String> removable) throws IOException {
    if (storage.isLocal()) {
      deleteIn(storage.root(), removable);
    }
  }

  /** The folder, and those directly in it. */
  public void deleteWithChildren(Path folder) throws IOException {
    if (storage.isLocal()) {
      for (FileStatus entry : storage.list(folder)) {
        if (entry.isDirectory()) {
          deleteIfEmpty(entry.getPath());
        }
      }
      deleteIfEmpty(folder);
    }
  }

  /** The folders between some files and the root. */
  public void deleteAbove(List<Path> files) throws IOException {
    if (storage.isLocal()) {
      for (Path deepest : files.stream().map(Path::getParent).distinct().toList()) {
        for (Path folder = deepest;
            folder.depth() > storage.root().depth();
            folder = folder.getParent()) {
          deleteIfEmpty(folder);
        }
      }
    }
  }

  public void deleteRoot() throws IOException {
    if (storage.isLocal()) {
      deleteIfEmpty(storage.root());
    }
  }

  private void deleteIn(Path folder, Predicate<String> removable) throws IOException {
    for (FileStatus entry : storage.list(folder)) {
      if (entry.isDirectory() && removable.test(entry.getPath().getName())) {
        deleteIn(entry.getPath(), removable);
        deleteIfEmpty(entry.getPath());
      }
    }
  }

  private static void deleteIfEmpty(Path folder) throws IOException {
    java.nio.file.Path local = java.nio.file.Path.of(folder.toUri().getPath());
    try {
      if (!Files.isSymbolicLink(local)) {
        Files.delete(local);
      }
    } catch (DirectoryNotEmptyException | NoSuchFileException inUseOrGone) {
      LOG.trace("Left {} alone", folder, inUseOrGone);
    }
  }
}
