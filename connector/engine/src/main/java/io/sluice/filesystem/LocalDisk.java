package io.sluice.filesystem;

import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.ChecksumFs;
import org.apache.hadoop.fs.DelegateToFileSystem;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FsConstants;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.local.LocalFs;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * Hadoop's local file system without its child processes. Hadoop starts {@code chmod} for each file
 * that it creates and {@code readlink} for each rename, which is most of a small write's time.
 */
public final class LocalDisk extends LocalFileSystem {
  private static final String FILE_SYSTEM = "fs.file.impl";
  private static final String FILE_CONTEXT = "fs.AbstractFileSystem.file.impl";

  /** Hadoop calls this. */
  public LocalDisk() {
    super(new Raw());
  }

  /** The settings that put it in Hadoop's place; none if the user has chosen another. */
  public static Map<String, String> settingsFor(Configuration configuration) {
    boolean isDefault =
        configuration.get(FILE_SYSTEM, LocalDisk.class.getName()).equals(LocalDisk.class.getName())
            && List.of(LocalFs.class.getName(), Context.class.getName())
                .contains(configuration.get(FILE_CONTEXT, ""));
    return isDefault
            && FileSystems.getDefault().supportedFileAttributeViews().contains("unix")
            && LocalDisk.class.equals(configuration.getClassByNameOrNull(LocalDisk.class.getName()))
        ? Map.of(FILE_SYSTEM, LocalDisk.class.getName(), FILE_CONTEXT, Context.class.getName())
        : Map.of();
  }

  /** For these settings alone: Hadoop's cache would hand it to the rest of the application. */
  public static void useIn(Configuration configuration) {
    Map<String, String> settings = settingsFor(configuration);
    if (!settings.isEmpty()) {
      settings.forEach(configuration::set);
      configuration.setBoolean(FILE_SYSTEM + ".disable.cache", true);
    }
  }

  /** The same for Hadoop's other API, which Delta's log store and Spark's checkpoints use. */
  static final class Context extends ChecksumFs {
    Context(URI place, Configuration configuration) throws IOException, URISyntaxException {
      super(
          new DelegateToFileSystem(
              FsConstants.LOCAL_FS_URI, new Raw(), configuration, place.getScheme(), false) {
            @Override
            public boolean isValidName(String name) {
              return true; // As in Hadoop's: the disk decides, so a colon is allowed.
            }
          });
    }

    /**
     * Hadoop deletes the old file first and replaces its checksum last, so a process that is killed
     * would leave no file, or one that counts as damaged.
     */
    @Override
    public void renameInternal(Path from, Path to, boolean overwrite) throws IOException {
      if (!overwrite || !Files.isRegularFile(onDisk(from)) || !Files.isRegularFile(onDisk(to))) {
        super.renameInternal(from, to, overwrite);
        return;
      }
      Files.deleteIfExists(onDisk(getChecksumFile(to)));
      Files.move(onDisk(from), onDisk(to), StandardCopyOption.ATOMIC_MOVE);
      if (Files.exists(onDisk(getChecksumFile(from)))) {
        Files.move(
            onDisk(getChecksumFile(from)),
            onDisk(getChecksumFile(to)),
            StandardCopyOption.ATOMIC_MOVE);
      }
    }

    private static java.nio.file.Path onDisk(Path file) {
      return java.nio.file.Path.of(file.toUri().getPath());
    }
  }

  private static final class Raw extends RawLocalFileSystem {
    private static final int PERMISSIONS = 0777;
    private static final int SPECIAL_BITS = 07000;

    @Override
    public void setPermission(Path path, FsPermission permission) throws IOException {
      java.nio.file.Path file = pathToFile(path).toPath();
      int mode = (Integer) Files.getAttribute(file, "unix:mode");
      int wanted = permission.toShort();
      if ((mode & PERMISSIONS) != wanted) {
        // Like chmod, it keeps the set-group-ID bit that a shared folder has passed down.
        Files.setAttribute(file, "unix:mode", wanted | (mode & SPECIAL_BITS));
      }
    }

    @Override
    public FileStatus getFileLinkStatus(Path path) throws IOException {
      return Files.isSymbolicLink(pathToFile(path).toPath())
          ? super.getFileLinkStatus(path)
          : getFileStatus(path);
    }
  }
}
