package io.sluice.format.delta.logstore;

import io.delta.storage.HDFSLogStore;
import io.sluice.filesystem.Folders;
import io.sluice.filesystem.LockFile;
import java.io.BufferedWriter;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.StandardCopyOption;
import java.util.Iterator;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.ChecksumFileSystem;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;

/**
 * The log store of a local disk. Delta's own looks for the file and then renames over it, so two
 * processes can take one version. This one makes a hard link, which fails if the name is taken.
 */
public final class HardLinkLogStore extends HDFSLogStore {
  private static final String LOCK_FILE = ".sluice.lock";

  /** Delta calls this. */
  public HardLinkLogStore(Configuration configuration) {
    super(configuration);
  }

  @Override
  public void write(Path path, Iterator<String> lines, Boolean overwrite, Configuration settings)
      throws IOException {
    FileSystem files = path.getFileSystem(settings);
    if (files instanceof ChecksumFileSystem checked) {
      files = checked.getRawFileSystem();
    }
    if (!(files instanceof RawLocalFileSystem disk)) {
      super.write(path, lines, overwrite, settings);
      return;
    }
    java.nio.file.Path file = disk.pathToFile(path).toPath();
    if (!overwrite && Files.exists(file)) {
      throw new FileAlreadyExistsException(path.toString());
    }
    if (!Files.isDirectory(disk.pathToFile(path.getParent()).toPath())) {
      // Hadoop would make the folder of a log that a rival has dropped again.
      throw new FileNotFoundException("No such folder: " + path.getParent());
    }
    Path draft = createTempPath(path);
    try {
      // Through Hadoop, for its permissions.
      try (Writer text =
          new BufferedWriter(
              new OutputStreamWriter(disk.create(draft, false), StandardCharsets.UTF_8))) {
        while (lines.hasNext()) {
          text.append(lines.next()).append('\n');
        }
      }
      // Hadoop would hold the new file to the checksum of an earlier one of its name.
      Files.deleteIfExists(file.resolveSibling("." + path.getName() + ".crc"));
      if (overwrite) {
        Files.move(disk.pathToFile(draft).toPath(), file, StandardCopyOption.ATOMIC_MOVE);
      } else {
        link(disk.pathToFile(draft).toPath(), file);
      }
    } finally {
      Folders.deleteQuietly(List.of(draft), settings);
    }
  }

  private static void link(java.nio.file.Path draft, java.nio.file.Path file) throws IOException {
    try {
      Files.createLink(file, draft);
    } catch (FileAlreadyExistsException taken) {
      // NFS repeats a request whose answer was lost.
      if (!Files.isSameFile(file, draft)) {
        throw taken;
      }
    } catch (FileSystemException | UnsupportedOperationException noLinks) {
      renameUnderLock(draft, file);
    }
  }

  /** For disks without hard links, such as FAT and some shared folders. */
  @SuppressWarnings("try") // The lock is only held.
  static synchronized void renameUnderLock(java.nio.file.Path draft, java.nio.file.Path file)
      throws IOException {
    if (!Files.exists(draft)) {
      throw new NoSuchFileException(draft.toString());
    }
    try (LockFile lock = LockFile.take(file.resolveSibling(LOCK_FILE))) {
      Files.move(draft, file);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("It was interrupted while it waited for " + LOCK_FILE);
    }
  }
}
