package io.sluice.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DSYNC;

import io.sluice.catalyst.Sessions;
import io.sluice.filesystem.Folders;
import io.sluice.filesystem.LocalDisk;
import io.sluice.format.delta.logstore.ConditionalS3LogStore;
import io.sluice.format.delta.logstore.HardLinkLogStore;
import io.sluice.format.delta.logstore.LogStores;
import io.sluice.stored.StoredFormat;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.hadoop.fs.FSError;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;

/** A folder with the file system settings and the log store that the user configured for it. */
public final class Storage {
  private static final int REPLACE_ATTEMPTS = 10;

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
  public boolean hasDefaultLocalStore() {
    return LogStores.chosenFor(session, root) instanceof HardLinkLogStore;
  }

  /** False on an object store, where an upload is atomic and a rename is a copy. */
  public boolean renamesAtomically() throws IOException {
    return LogStores.isPartialWriteVisible(session, root, configuration);
  }

  /** Refuses, ahead of a write's job, a server on which its commit would be refused. */
  public void checkCommitsAreSafe() throws IOException {
    if (!isLocal() && LogStores.chosenFor(session, root) instanceof ConditionalS3LogStore store) {
      store.checkServer(files, root);
    }
  }

  public boolean exists(Path path) throws IOException {
    return files.exists(path);
  }

  /** A folder that is missing is empty. */
  public List<FileStatus> list(Path folder) throws IOException {
    return Folders.list(files, folder);
  }

  /** A file's first line; empty if it is missing. */
  public Optional<String> readLine(Path file) throws IOException {
    return read(file, Storage::firstLine);
  }

  /** The same for a file that is never replaced, such as a commit, so that a miss is one call. */
  public Optional<String> readLineOfCreated(Path file) throws IOException {
    return readIfThere(file, Storage::firstLine);
  }

  /** All its lines as one text. */
  Optional<String> readText(Path file) throws IOException {
    return read(file, lines -> StringUtils.join(lines, '\n'));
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
    files.mkdirs(file.getParent());
    try {
      LogStores.create(session, file, configuration, line);
      return true;
    } catch (FileAlreadyExistsException | org.apache.hadoop.fs.FileAlreadyExistsException taken) {
      return false;
    } catch (UncheckedIOException | FSError failure) {
      throw unwrapped(failure);
    }
  }

  /** Readers see the old line or the new, whenever the writer dies. */
  public void replace(Path file, String line) throws IOException {
    files.mkdirs(file.getParent());
    try {
      if (replacesBySuccessor()) {
        replaceBySuccessor(file, line);
      } else {
        LogStores.overwrite(session, files.makeQualified(file), configuration, line);
      }
    } catch (UncheckedIOException | FSError failure) {
      throw unwrapped(failure);
    }
  }

  /** The same for a local file, without a session and without Hadoop's checksum file. */
  public static void replaceOnDisk(java.nio.file.Path file, String draftName, String text)
      throws IOException {
    java.nio.file.Path draft = file.resolveSibling(draftName);
    try {
      Files.deleteIfExists(draft); // That of a writer that died.
      Files.write(draft, text.getBytes(UTF_8), CREATE_NEW, DSYNC);
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  /** Deletes a file that {@link #replace} wrote, also if its writer died halfway. */
  public void deleteReplaced(Path file) throws IOException {
    if (replacesBySuccessor()) {
      delete(successorOf(file));
    }
    delete(file);
  }

  /** With all that is in it. One that is missing is no error. */
  public void delete(Path path) throws IOException {
    if (!files.delete(path, true) && files.exists(path)) {
      throw new IOException("Could not delete " + path.getName());
    }
  }

  /** It looks first and deletes after; on a local disk {@link EmptyFolders} needs no look. */
  public void deleteIfEmpty(Path folder) throws IOException {
    if (list(folder).isEmpty()) {
      files.delete(folder, false);
    }
  }

  private boolean replacesBySuccessor() throws IOException {
    // HDFS's store replaces a file in one step.
    return !isLocal() && !"hdfs".equals(root.toUri().getScheme()) && renamesAtomically();
  }

  /**
   * For a store that would overwrite a file in place, as Azure's does, and whose rename does not
   * overwrite. The new content is first stored whole as the file's successor, which stands in for
   * it between the deletion and the rename. A rival that replaces it at the same time may take
   * either file away, so this tries again.
   */
  private void replaceBySuccessor(Path file, String line) throws IOException {
    for (int attempt = 0; attempt < REPLACE_ATTEMPTS; attempt++) {
      if (exists(successorOf(file))) {
        promoteSuccessor(file); // That of a writer that died.
      }
      if (create(successorOf(file), line) && promoteSuccessor(file)) {
        return;
      }
    }
    throw new IOException("Could not replace " + file.getName());
  }

  private boolean promoteSuccessor(Path file) throws IOException {
    delete(file);
    try {
      return files.rename(successorOf(file), file);
    } catch (FileNotFoundException taken) {
      return false;
    }
  }

  private static Path successorOf(Path file) {
    return new Path(file.getParent(), "." + file.getName() + ".next");
  }

  private Optional<String> read(Path file, Function<Iterator<String>, String> content)
      throws IOException {
    Optional<String> text = readIfThere(file, content);
    if (text.isPresent() || !replacesBySuccessor()) {
      return text;
    }
    text = readIfThere(successorOf(file), content);
    // The successor may have just taken the file's name.
    return text.isPresent() ? text : readIfThere(file, content);
  }

  private Optional<String> readIfThere(Path file, Function<Iterator<String>, String> content)
      throws IOException {
    try {
      return Optional.of(LogStores.read(session, file, configuration, content));
    } catch (FileNotFoundException missing) {
      return Optional.empty();
    } catch (UncheckedIOException | FSError failure) {
      throw unwrapped(failure);
    }
  }

  private static String firstLine(Iterator<String> lines) {
    return lines.hasNext() ? lines.next() : "";
  }

  /** Callers decide on an IOException whether a commit has landed, so none may pass in disguise. */
  private static IOException unwrapped(Throwable failure) {
    return failure.getCause() instanceof IOException cause ? cause : new IOException(failure);
  }
}
