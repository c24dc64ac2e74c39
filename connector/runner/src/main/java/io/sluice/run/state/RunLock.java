package io.sluice.run.state;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.filesystem.LockFile;
import io.sluice.pipeline.PipelineSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Lets one run or reset of a pipeline go on at a time. The system frees it when its process dies.
 */
public record RunLock(LockFile lock) implements AutoCloseable {

  public static RunLock take(PipelineSpec pipeline) {
    return take(
        RunState.fileOf(pipeline, ".lock"), "Pipeline '%s'".formatted(pipeline.name()), pipeline);
  }

  /** That of any pipeline in this one's root. The subject names it in an error. */
  public static RunLock take(Path file, String subject, PipelineSpec pipeline) {
    try {
      Optional<LockFile> lock = LockFile.tryTake(file);
      if (lock.isPresent()) {
        return new RunLock(lock.get());
      }
    } catch (IOException refused) {
      throw Refusals.ofFile(
          "lock",
          file,
          refused,
          "Choose a root that you can write to, on a file system with locks.");
    }
    throw new PipelineException(
        ErrorCode.PIPELINE_BUSY,
        "%s is already running in %s.".formatted(subject, pipeline.root().folder()),
        "Wait for that run, or stop it. Nothing was changed.");
  }

  @Override
  public void close() {
    try {
      lock.close();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
