package io.sluice.storage;

import io.sluice.filesystem.LockFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lets a table's writers commit one at a time. The log store excludes rivals by itself, so this
 * saves lost races, and on remote storage a writer that has waited long goes ahead. On a local disk
 * the turn spans processes and is always waited for: it also keeps drops and sweeps apart from
 * commits, and covers a log store that the user has named, which looks and then renames.
 */
public final class CommitTurn implements AutoCloseable {
  public static final String LOCK_FILE = ".sluice.lock";

  private static final Logger LOG = LoggerFactory.getLogger(CommitTurn.class);
  private static final Duration PATIENCE = Duration.ofSeconds(5);
  private static final Map<String, Queue> QUEUES = new ConcurrentHashMap<>();

  private record Queue(ReentrantLock lock, int members) {}

  private final String key;
  private final ReentrantLock lock;
  private final @Nullable Path lockFile;
  private @Nullable LockFile fileLock;
  private boolean held;

  private CommitTurn(String key, @Nullable Path lockFile) {
    this.key = key;
    this.lockFile = lockFile;
    this.lock =
        QUEUES
            .merge(
                key,
                new Queue(new ReentrantLock(true), 1),
                (queue, own) -> new Queue(queue.lock(), queue.members() + 1))
            .lock();
  }

  static CommitTurn take(Storage storage) throws IOException, InterruptedException {
    CommitTurn turn;
    if (!storage.isLocal()) {
      turn = new CommitTurn(storage.root().toString(), null);
    } else {
      Path folder = Files.createDirectories(Path.of(storage.root().toUri().getPath())).toRealPath();
      turn = new CommitTurn(folder.toString(), folder.resolve(LOCK_FILE));
    }
    try {
      turn.acquire();
    } catch (IOException | InterruptedException | RuntimeException failure) {
      turn.close();
      throw failure;
    }
    return turn;
  }

  @Override
  public void close() {
    if (fileLock != null) {
      try {
        fileLock.close();
      } catch (IOException failure) {
        LOG.warn("The lock file {} could not be removed", lockFile, failure);
      }
    }
    if (held) {
      lock.unlock();
    }
    QUEUES.computeIfPresent(
        key,
        (name, queue) ->
            queue.members() == 1 ? null : new Queue(queue.lock(), queue.members() - 1));
  }

  @SuppressWarnings("LockNotBeforeTry") // close() releases it.
  private void acquire() throws IOException, InterruptedException {
    if (lockFile == null) {
      held = lock.tryLock(PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
      return;
    }
    lock.lockInterruptibly();
    held = true;
    if (lock.getHoldCount() == 1) {
      fileLock = LockFile.take(lockFile);
    }
  }
}
