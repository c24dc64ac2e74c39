package io.sluice.filesystem;

import io.sluice.error.TaskSecrets;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Folders' names, and the calls that a rival's clean-up or a task's death must not fail. */
public final class Folders {
  private static final Logger LOG = LoggerFactory.getLogger(Folders.class);

  private Folders() {}

  /** A folder that is missing is empty. */
  public static List<FileStatus> list(FileSystem files, Path folder) throws IOException {
    try {
      return List.of(files.listStatus(folder));
    } catch (FileNotFoundException missing) {
      return List.of();
    }
  }

  public static void deleteQuietly(List<Path> uncommitted, Configuration configuration) {
    // A killed task is interrupted, and that would fail the calls that clean up after it.
    boolean interrupted = Thread.interrupted();
    for (Path file : uncommitted) {
      try {
        file.getFileSystem(configuration).delete(file, false);
      } catch (IOException failure) {
        LOG.warn("An uncommitted file stays until VACUUM removes it", TaskSecrets.hide(failure));
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  /** Whether Spark's readers, and Delta's VACUUM, pass over a file or folder of this name. */
  public static boolean isHidden(String name) {
    return name.startsWith(".") || (name.startsWith("_") && !name.contains("="));
  }
}
