package io.sluice.write;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * The tasks of each write that run in this JVM. Spark reports a failed job while its other tasks
 * are still writing; in local mode this lets the clean-up wait for them. On a cluster each killed
 * task deletes its own files.
 */
final class RunningTasks {
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);
  private static final int STOPPED_WRITES_KEPT = 100;
  private static final Map<String, Integer> RUNNING = new HashMap<>();
  private static final Deque<String> STOPPED = new ArrayDeque<>();

  private RunningTasks() {}

  static synchronized void enter(String writeId) {
    if (STOPPED.contains(writeId)) {
      throw new IllegalStateException("The write of this task has already failed");
    }
    RUNNING.merge(writeId, 1, Integer::sum);
  }

  static synchronized void leave(String writeId) {
    RUNNING.computeIfPresent(writeId, (id, count) -> count == 1 ? null : count - 1);
    RunningTasks.class.notifyAll();
  }

  /** Lets no more tasks of a write start, and waits for those that have. */
  static synchronized void stop(String writeId) {
    STOPPED.addLast(writeId);
    if (STOPPED.size() > STOPPED_WRITES_KEPT) {
      STOPPED.removeFirst();
    }
    long deadline = System.nanoTime() + LONGEST_WAIT.toNanos();
    try {
      while (RUNNING.containsKey(writeId) && deadline - System.nanoTime() > 0) {
        TimeUnit.NANOSECONDS.timedWait(RunningTasks.class, deadline - System.nanoTime());
      }
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
