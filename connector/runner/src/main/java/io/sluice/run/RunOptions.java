package io.sluice.run;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.spec.ResetMode;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** How a pipeline is run. It is immutable; start from {@link #defaults()}. */
public final class RunOptions {
  final RunSettings settings;

  private RunOptions(RunSettings settings) {
    this.settings = settings;
  }

  /** Every node, incrementally, four at a time, with no retry. */
  public static RunOptions defaults() {
    return new RunOptions(new RunSettings());
  }

  /**
   * Each is a node, a task or a tag; {@code *x} adds what is above it and {@code x*} what is below.
   */
  public RunOptions select(String... patterns) {
    return with(copy -> copy.selects = List.of(patterns));
  }

  /** Rebuilds the selected nodes, and the streams below them. */
  public RunOptions fullRefresh() {
    return with(copy -> copy.fullRefresh = true);
  }

  /**
   * A full refresh or reset keeps each table's schema, whatever its sink's {@code reset_mode} says.
   */
  public RunOptions truncating() {
    return with(copy -> copy.resetMode = Optional.of(ResetMode.TRUNCATE));
  }

  /** The opposite. */
  public RunOptions dropping() {
    return with(copy -> copy.resetMode = Optional.of(ResetMode.DROP));
  }

  /** Streams keep running until {@link Pipeline#stop} is called. */
  public RunOptions continuous() {
    return with(copy -> copy.continuous = true);
  }

  /** Also runs the selected nodes' tests. */
  public RunOptions includingTests() {
    return with(copy -> copy.includesTests = true);
  }

  /**
   * A stream whose checkpoint is new may add to the rows that its sinks have. Without this it is
   * refused, since it would usually repeat them.
   */
  public RunOptions keepingRows() {
    return with(copy -> copy.keepsRows = true);
  }

  /** Two retries, after 2 and 4 seconds. */
  public RunOptions production() {
    return retries(2, Duration.ofSeconds(2));
  }

  /** A node that fails is tried again so many times. The wait doubles each time, up to a minute. */
  public RunOptions retries(int count, Duration firstWait) {
    require(
        count >= 0 && !firstWait.isNegative(),
        "The number of retries and their wait cannot be negative.");
    return with(
        copy -> {
          copy.retries = count;
          copy.backOff = firstWait;
        });
  }

  /** The most nodes that run at once. Streams that keep running do not count. */
  public RunOptions parallelism(int nodes) {
    require(nodes > 0, "At least one node must run at a time.");
    return with(copy -> copy.parallelism = nodes);
  }

  public RunOptions listener(RunListener given) {
    return with(copy -> copy.listener = given);
  }

  private RunOptions with(Consumer<RunSettings> change) {
    RunSettings copy = settings.copy();
    change.accept(copy);
    return new RunOptions(copy);
  }

  private static void require(boolean holds, String problem) {
    if (!holds) {
      throw new PipelineException(ErrorCode.OPTION_INVALID, problem, "Give another value.");
    }
  }
}
