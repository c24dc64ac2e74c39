package io.sluice.run.event;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.sluice.filesystem.LockFile;
import io.sluice.name.Names;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.stored.StoredFormat;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A file with the events of one update that its table lacks so far, one JSON object a line. Its
 * writer holds a lock beside it, which the system frees when the process dies: that tells an update
 * that is under way from one that was killed, without touching the lock that admits runs.
 */
public final class EventJournal implements AutoCloseable {
  private static final String SUFFIX = ".jsonl";

  private final Path file;
  private final LockFile lock;

  // Not a channel, which an interrupted thread would close.
  private final RandomAccessFile content;

  private EventJournal(Path file, LockFile lock) throws IOException {
    this.file = file;
    this.lock = lock;
    this.content = new RandomAccessFile(file.toFile(), "rw");
  }

  static EventJournal open(PipelineSpec pipeline, String update) throws IOException {
    Path file = folderOf(pipeline).resolve(update + SUFFIX);
    // Locked before it exists, or a reader could take it for abandoned.
    LockFile lock =
        LockFile.tryTake(lockOf(file)).orElseThrow(() -> new IOException(file + " is in use"));
    try {
      return new EventJournal(file, lock);
    } catch (IOException refused) {
      lock.close();
      Files.deleteIfExists(lockOf(file));
      throw refused;
    }
  }

  void append(LoggedEvent event) throws IOException {
    content.write(
        (StoredFormat.EVENT_JOURNAL.write(event) + "\n").getBytes(StandardCharsets.UTF_8));
  }

  /** Forgets all other events. */
  void keep(List<LoggedEvent> events) throws IOException {
    content.setLength(0);
    for (LoggedEvent event : events) {
      append(event);
    }
  }

  /** A file that still has events is left for the next update. */
  @Override
  public void close() throws IOException {
    try (lock;
        content) {
      if (content.length() == 0) {
        Files.deleteIfExists(file);
      }
    } finally {
      Files.deleteIfExists(lockOf(file));
    }
  }

  public static List<Path> filesOf(PipelineSpec pipeline) throws IOException {
    if (!Files.isDirectory(folderOf(pipeline))) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(folderOf(pipeline))) {
      return files.filter(file -> file.toString().endsWith(SUFFIX)).toList();
    }
  }

  static String updateOf(Path file) {
    String name = String.valueOf(file.getFileName());
    return name.substring(0, name.length() - SUFFIX.length());
  }

  static boolean isLive(Path file) throws IOException {
    return LockFile.isHeld(lockOf(file));
  }

  /** With the lock file that a killed process has left. */
  static void delete(Path file) throws IOException {
    Files.deleteIfExists(lockOf(file));
    Files.delete(file);
  }

  static List<LoggedEvent> read(Path file) throws IOException {
    try {
      return new String(Files.readAllBytes(file), StandardCharsets.UTF_8)
          .lines()
          .flatMap(line -> parse(file, line).stream())
          .toList();
    } catch (NoSuchFileException ended) {
      return List.of();
    }
  }

  /** Empty for a line that its writer has not finished. */
  private static Optional<LoggedEvent> parse(Path file, String line) {
    try {
      return Optional.of(StoredFormat.EVENT_JOURNAL.read(line, file.toString(), LoggedEvent.class));
    } catch (JsonProcessingException torn) {
      return Optional.empty();
    }
  }

  private static Path lockOf(Path file) {
    return file.resolveSibling(updateOf(file) + ".lock");
  }

  /** Delta ignores a folder that starts with an underscore. */
  private static Path folderOf(PipelineSpec pipeline) {
    return pipeline.root().eventLog().resolve("_journal").resolve(Names.folderFor(pipeline.name()));
  }
}
