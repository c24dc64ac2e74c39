package io.sluice.bridge;

import io.delta.storage.CloseableIterator;
import io.sluice.spec.StoredFormat;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.hadoop.fs.FSError;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;

/** A folder with the file system settings and the log store that the user configured for it. */
public final class Storage {
  private final SparkSession session;
  private final Configuration configuration;
  private final FileSystem files;
  private final Path root;

  public Storage(SparkSession session, String path, Map<String, String> settings)
      throws IOException {
    this.session = session;
    this.configuration = Sessions.hadoopConfiguration(session, settings);
    LocalDisk.useIn(configuration);
    Path given = new Path(path);
    this.files = given.getFileSystem(configuration);
    this.root = files.makeQualified(given);
  }

  public Path root() {
    return root;
  }

  public Configuration configuration() {
    return configuration;
  }

  public FileSystem files() {
    return files;
  }

  public boolean isLocal() {
    return "file".equals(root.toUri().getScheme());
  }

  /** Whether it is on a local disk, for which the user has named no log store. */
  boolean hasDefaultLocalStore() {
    return isLocal() && !LogStores.isConfigured(session, "file");
  }

  /** A file of one line; empty if it is missing. */
  public Optional<String> readLine(Path file) throws IOException {
    try (CloseableIterator<String> lines = LogStores.of(session).read(file, configuration)) {
      return Optional.of(lines.hasNext() ? lines.next() : "");
    } catch (FileNotFoundException missing) {
      return Optional.empty();
    } catch (UncheckedIOException | FSError failure) {
      throw unwrapped(failure);
    }
  }

  /** Refuses a record of a newer version. One that is missing or damaged passes. */
  public void checkFormat(Path file, StoredFormat format) throws IOException {
    try {
      readLine(file).ifPresent(text -> format.check(text, file.toString()));
    } catch (IOException failure) {
      if (ExceptionUtils.indexOfType(failure, ChecksumException.class) < 0) {
        throw failure;
      }
    }
  }

  /** Readers see all of the file or none. False if a rival made it first. */
  public boolean create(Path file, String line) throws IOException {
    try {
      write(file, line, false);
      return true;
    } catch (FileAlreadyExistsException | org.apache.hadoop.fs.FileAlreadyExistsException taken) {
      return false;
    }
  }

  public void replace(Path file, String line) throws IOException {
    write(file, line, true);
  }

  /** With all that is in it. One that is missing is no error. */
  public void delete(Path path) throws IOException {
    if (!files.delete(path, true) && files.exists(path)) {
      throw new IOException("Could not delete " + path.getName());
    }
  }

  private void write(Path file, String line, boolean overwrite) throws IOException {
    files.mkdirs(file.getParent());
    try {
      LogStores.outsideLog(session, file)
          .write(file, List.of(line).iterator(), overwrite, configuration);
    } catch (UncheckedIOException | FSError failure) {
      throw unwrapped(failure);
    }
  }

  /** Callers decide on an IOException whether a commit has landed, so none may pass in disguise. */
  private static IOException unwrapped(Throwable failure) {
    return failure.getCause() instanceof IOException cause ? cause : new IOException(failure);
  }
}
