package io.sluice.filesystem;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A lock between processes, which the system frees when its holder dies.
 *
 * <p>Closing any channel to a file frees all of the process's locks on it. So channels stay open
 * while the lock is held, and only the thread that has claimed a file opens it. Claims are system
 * properties, which a copy of this class in another class loader sees too.
 */
public final class LockFile implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(LockFile.class);

  /** As a literal it is one object for all class loaders, and so also their monitor. */
  private static final String CLAIM = "sluice.lock:";

  private final Path file;
  private final boolean keepsFile;
  private final FileChannel channel;
  private @Nullable FileChannel witness;

  private LockFile(Path file, boolean keepsFile) throws IOException {
    this.file = file;
    this.keepsFile = keepsFile;
    try {
      this.channel = open(file);
    } catch (IOException | RuntimeException refused) {
      System.clearProperty(CLAIM + file);
      throw refused;
    }
  }

  /** Empty if it is held. Its file stays after the release. */
  public static Optional<LockFile> tryTake(Path file) throws IOException {
    Path real =
        Files.createDirectories(Objects.requireNonNull(file.getParent()))
            .toRealPath()
            .resolve(file.getFileName());
    if (!claim(real)) {
      return Optional.empty();
    }
    LockFile candidate = new LockFile(real, true);
    boolean isHeld = false;
    try {
      isHeld = candidate.tryLock();
      return isHeld ? Optional.of(candidate) : Optional.empty();
    } finally {
      if (!isHeld) {
        candidate.closeChannels();
      }
    }
  }

  /** Whether any process has it. This writes nothing, but a try at that very moment fails. */
  public static boolean isHeld(Path file) throws IOException {
    synchronized (CLAIM) {
      try {
        if (System.getProperty(CLAIM + file.toRealPath()) != null) {
          return true;
        }
        try (FileChannel probe = FileChannel.open(file, StandardOpenOption.READ)) {
          // Shared, so that two processes that ask do not take each other for the holder.
          return probe.tryLock(0, Long.MAX_VALUE, true) == null;
        }
      } catch (NoSuchFileException removed) {
        return false;
      }
    }
  }

  /**
   * Waits for it. Its file is removed on release, so a waiting process may lock one that no longer
   * has the name, and must then start over.
   */
  public static LockFile take(Path file) throws IOException, InterruptedException {
    while (true) {
      while (!claim(file)) {
        pause();
      }
      LockFile candidate = new LockFile(file, false);
      boolean isHeld = false;
      try {
        isHeld = candidate.await();
      } finally {
        if (!isHeld) {
          candidate.closeChannels();
        }
      }
      if (isHeld) {
        return candidate;
      }
    }
  }

  @Override
  public void close() throws IOException {
    try {
      if (!keepsFile) {
        Files.deleteIfExists(file);
        // Tells those that wait on this file that it is no longer the lock.
        channel.write(ByteBuffer.allocate(1));
      }
    } finally {
      closeChannels();
    }
  }

  /** False if the file was removed meanwhile. */
  private boolean await() throws IOException, InterruptedException {
    try {
      // Polled: a blocking lock reports deadlocks that are none between processes with threads.
      while (!tryLock()) {
        pause();
      }
    } catch (IOException unsupported) {
      LOG.warn(
          "{} cannot be locked, so only one process at a time may write this table",
          file,
          unsupported);
      return true;
    }
    return channel.size() == 0 && hasItsName();
  }

  private boolean tryLock() throws IOException {
    try {
      return channel.tryLock() != null;
    } catch (OverlappingFileLockException heldUnderAnotherName) {
      return false;
    }
  }

  /** A holder that was killed, interrupted or out of space has removed it without telling. */
  private boolean hasItsName() throws IOException {
    FileChannel named = open(file);
    witness = named;
    try {
      named.tryLock();
      return false;
    } catch (OverlappingFileLockException sameFile) {
      return true;
    }
  }

  private void closeChannels() throws IOException {
    try (channel) {
      if (witness != null) {
        witness.close();
      }
    } finally {
      System.clearProperty(CLAIM + file);
    }
  }

  private static boolean claim(Path file) {
    synchronized (CLAIM) {
      return System.setProperty(CLAIM + file, "") == null;
    }
  }

  private static void pause() throws InterruptedException {
    Thread.sleep(ThreadLocalRandom.current().nextLong(2, 20));
  }

  private static FileChannel open(Path file) throws IOException {
    while (true) {
      try {
        return FileChannel.open(
            file, StandardOpenOption.CREATE, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS);
      } catch (NoSuchFileException dropped) {
        Files.createDirectories(Objects.requireNonNull(file.getParent()));
      }
    }
  }
}
