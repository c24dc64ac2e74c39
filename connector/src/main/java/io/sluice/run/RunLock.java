package io.sluice.run;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.spec.PipelineSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Lets one run or reset of a pipeline go on at a time. The system frees it when its process dies.
 */
final class RunLock implements AutoCloseable {
  // Closing a second channel to the file would free the first one's lock.
  private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

  private final Path file;
  private final FileChannel channel;

  private RunLock(Path file, FileChannel channel) {
    this.file = file;
    this.channel = channel;
  }

  static RunLock take(PipelineSpec pipeline) {
    Path wanted = RunState.fileOf(pipeline, ".lock");
    try {
      Path file =
          Files.createDirectories(wanted.getParent()).toRealPath().resolve(wanted.getFileName());
      if (HELD.add(file)) {
        Optional<RunLock> lock = Optional.empty();
        try {
          lock = tryLock(file);
        } finally {
          if (lock.isEmpty()) {
            HELD.remove(file);
          }
        }
        if (lock.isPresent()) {
          return lock.get();
        }
      }
    } catch (IOException refused) {
      throw new PipelineException(
          ErrorCode.STORAGE_FAILED,
          "Cannot lock '%s': %s.".formatted(wanted, refused),
          "Choose a root that you can write to, on a file system with locks.",
          refused);
    }
    throw new PipelineException(
        ErrorCode.PIPELINE_BUSY,
        "Pipeline '%s' is already running in %s."
            .formatted(pipeline.name(), pipeline.root().folder()),
        "Wait for that run, or stop it. Nothing was changed.");
  }

  private static Optional<RunLock> tryLock(Path file) throws IOException {
    FileChannel channel =
        FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    boolean isLocked = false;
    try {
      isLocked = channel.tryLock() != null;
      return isLocked ? Optional.of(new RunLock(file, channel)) : Optional.empty();
    } finally {
      if (!isLocked) {
        channel.close();
      }
    }
  }

  @Override
  public void close() {
    try {
      channel.close();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    } finally {
      HELD.remove(file);
    }
  }
}
