package io.sluice.run.event;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.sluice.name.Names;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.stored.StoredFormat;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * A file with the events of one update that its table lacks so far, one JSON object a line. Its
 * writer holds a lock on it, which the system frees when the process dies: that tells an update
 * that is under way from one that was killed, without touching the lock that admits runs.
 */
public final class EventJournal implements AutoCloseable {
  private static final String SUFFIX = ".jsonl";

  /** Beyond any content, because Windows lets nobody else read what is locked. */
  private static final long LOCKED_BYTE = Long.MAX_VALUE - 1;

  /** A process cannot test its own locks. */
  private static final Set<String> OWN_UPDATES = ConcurrentHashMap.newKeySet();

  private final Path file;

  // Not a channel, which an interrupted thread would close, and so unlock.
  private final RandomAccessFile content;

  private EventJournal(Path file, RandomAccessFile content) {
    this.file = file;
    this.content = content;
  }

  static EventJournal open(PipelineSpec pipeline, String update) throws IOException {
    Path file = Files.createDirectories(folderOf(pipeline)).resolve(update + SUFFIX);
    // Under another name until it is locked, or a reader could take it for abandoned.
    Path draft = file.resolveSibling(update);
    EventJournal journal = new EventJournal(file, new RandomAccessFile(draft.toFile(), "rw"));
    OWN_UPDATES.add(update);
    try {
      journal.content.getChannel().tryLock(LOCKED_BYTE, 1, false);
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
      return journal;
    } catch (IOException refused) {
      journal.close();
      Files.deleteIfExists(draft);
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
    try (content) {
      if (content.length() == 0) {
        Files.deleteIfExists(file);
      }
    } finally {
      OWN_UPDATES.remove(updateOf(file));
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

  /** Synchronized, because two tests in one process would overlap. */
  static synchronized boolean isLive(Path file) throws IOException {
    if (OWN_UPDATES.contains(updateOf(file))) {
      return true;
    }
    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ)) {
      return channel.tryLock(LOCKED_BYTE, 1, true) == null;
    } catch (NoSuchFileException ended) {
      return false;
    }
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

  /** Delta ignores a folder that starts with an underscore. */
  private static Path folderOf(PipelineSpec pipeline) {
    return pipeline.root().eventLog().resolve("_journal").resolve(Names.folderFor(pipeline.name()));
  }
}
