package io.sluice.target;

import io.sluice.bridge.Storage;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.spec.TargetSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;

/** Where a target is stored. It turns the failures of storage into errors that name the target. */
public final class Place {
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

  public Place(SparkSession session, TargetSpec spec) {
    this.spec = spec;
    try {
      this.storage = new Storage(session, spec.path(), spec.storageOptions());
    } catch (IOException | RuntimeException unusable) {
      throw failed(spec, unusable);
    }
  }

  public Storage storage() {
    return storage;
  }

  public Path root() {
    return storage.root();
  }

  public Refusals refusals() {
    return spec.refusals();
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
    } catch (IOException | UncheckedIOException failure) {
      throw failed(spec, failure);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw refusals()
          .of(
              ErrorCode.COMMIT_FAILED,
              "it was interrupted while it waited to commit",
              "The target is unchanged. Write again.",
              interrupted);
    }
  }

  private static PipelineException failed(TargetSpec spec, Exception failure) {
    String reason = Refusals.reason(failure).replace(spec.path(), spec.refusals().target());
    return spec.refusals()
        .of(
            ErrorCode.STORAGE_FAILED,
            failure.getClass().getSimpleName() + ": " + reason,
            "Check the path, its permissions and the free space.",
            failure);
  }
}
