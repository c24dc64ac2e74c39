package io.sluice.filesystem;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;

class LockFileTest {
  @Test
  void aHolderThatDiesAfterRemovingTheFileLeavesOneLock(@TempDir Path folder) throws Exception {
    Path file = folder.resolve("lock");
    FutureTask<LockFile> waiting;
    try (FileChannel holder = FileChannel.open(file, CREATE, WRITE)) {
      holder.lock();
      waiting = startWaiting(file);
      Files.delete(file);
    }

    LockFile lock = waiting.get();

    try (lock;
        FileChannel rival = FileChannel.open(file, CREATE, WRITE)) {
      assertThatThrownBy(rival::tryLock).isInstanceOf(OverlappingFileLockException.class);
    }
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void waitingForAnotherClassLoaderKeepsOtherProcessesOut(@TempDir Path folder) throws Exception {
    Path locks = Path.of("/proc/locks");
    assumeTrue(Files.isReadable(locks), "Only Linux lists the system's locks");
    Path file = folder.resolve("lock");
    LockFile first = LockFile.take(file);
    FutureTask<LockFile> waiting;

    try (first) {
      waiting = startWaiting(file);
      assertThat(Files.readString(locks)).contains(":" + inodeOf(file) + " ");
    }
    waiting.get().close();
  }

  @Test
  void aTryFromAnotherClassLoaderLeavesTheLock(@TempDir Path folder) throws Exception {
    Path locks = Path.of("/proc/locks");
    assumeTrue(Files.isReadable(locks), "Only Linux lists the system's locks");
    Path file = folder.resolve("lock");
    URL[] code =
        Stream.of(LockFile.class, LoggerFactory.class)
            .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
            .toArray(URL[]::new);

    try (LockFile first = LockFile.tryTake(file).orElseThrow();
        URLClassLoader loader = new URLClassLoader(code, ClassLoader.getPlatformClassLoader())) {
      Class<?> copy = loader.loadClass(LockFile.class.getName());

      assertThat(copy.getMethod("tryTake", Path.class).invoke(null, file))
          .isEqualTo(Optional.empty());
      assertThat(copy.getMethod("isHeld", Path.class).invoke(null, file)).isEqualTo(true);
      assertThat(Files.readString(locks)).contains(":" + inodeOf(file) + " ");
    }
    assertThat(LockFile.isHeld(file)).isFalse();
  }

  private static Object inodeOf(Path file) throws IOException {
    return Files.getAttribute(file, "unix:ino");
  }

  /** Returns once it has tried the lock in vain. */
  private static FutureTask<LockFile> startWaiting(Path file) throws InterruptedException {
    FutureTask<LockFile> taking = new FutureTask<>(() -> LockFile.take(file));
    Thread thread = new Thread(taking);
    thread.start();
    while (thread.getState() != Thread.State.TIMED_WAITING) {
      assertThat(taking).isNotDone();
      thread.join(1);
    }
    return taking;
  }
}
