package io.sluice.storage;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusable;
import io.sluice.error.Refusals;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FSError;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;

/** Where a target is stored. It turns the failures of storage into errors that name the target. */
public final class TargetLocation implements Refusable {
  private final TargetSpec spec;
  private final Storage storage;

  /** Work on storage that gives a value. */
  public interface Call<T> {
    T call() throws IOException, InterruptedException;
  }

  /** Work on storage. */
  public interface Action {
    void run() throws IOException;
  }

  public TargetLocation(SparkSession session, TargetSpec spec) {
    this.spec = spec;
    try {
      this.storage = new Storage(session, spec.path(), spec.storageOptions());
    } catch (IOException | RuntimeException unusable) {
      throw spec.refusals().ofStorage(unusable);
    }
  }

  /**
   * As in Spark, a stream's checkpoint is reached with the session's file system settings alone.
   */
  public static TargetLocation ofCheckpoint(SparkSession session, String path) {
    return new TargetLocation(session, TargetSpec.at(path, Format.PARQUET, Map.of()));
  }

  public Storage storage() {
    return storage;
  }

  public Path root() {
    return storage.root();
  }

  @Override
  public Refusals refusals() {
    return spec.refusals();
  }

  public boolean exists(Path path) {
    return get(() -> storage.exists(path));
  }

  /** Whether the other folder is this one, or somewhere inside it. */
  public boolean contains(Path other) {
    return Stream.iterate(other, Objects::nonNull, Path::getParent).anyMatch(root()::equals);
  }

  /** A thread that has the turn may take it again. */
  public CommitTurn takeTurn() {
    return get(() -> CommitTurn.take(storage));
  }

  public void run(Action action) {
    get(
        () -> {
          action.run();
          return this;
        });
  }

  public <T> T get(Call<T> call) {
    try {
      return call.call();
    } catch (IOException | RuntimeException | FSError failure) {
      throw refusals().explain(failure);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw refusal(
          ErrorCode.COMMIT_FAILED,
          "it was interrupted while it waited to commit",
          "The target is unchanged. Write again.",
          interrupted);
    }
  }
}
