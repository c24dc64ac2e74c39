package io.sluice.run;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.spec.ResetMode;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** How a pipeline is run. It is immutable; start from {@link #defaults()}. */
public final class RunOptions {
  private static final RunListener SILENT = new RunListener() {};

  private List<String> selects = List.of();
  private boolean fullRefresh;
  private Optional<ResetMode> resetMode = Optional.empty();
  private boolean continuous;
  private boolean includesTests;
  private boolean keepsRows;
  private int retries;
  private Duration backOff = Duration.ZERO;
  private int parallelism = 4;
  private RunListener listener = SILENT;

  private RunOptions() {}

  /** Every node, incrementally, four at a time, with no retry. */
  public static RunOptions defaults() {
    return new RunOptions();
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

  List<String> selects() {
    return selects;
  }

  boolean isFullRefresh() {
    return fullRefresh;
  }

  Optional<ResetMode> resetMode() {
    return resetMode;
  }

  boolean includesTests() {
    return includesTests;
  }

  boolean keepsRows() {
    return keepsRows;
  }

  boolean isContinuous() {
    return continuous;
  }

  int retries() {
    return retries;
  }

  /** After so many failures in a row. */
  Duration waitAfter(int failures) {
    return Collections.min(
        List.of(backOff.multipliedBy(1L << Math.min(failures - 1, 20)), Duration.ofMinutes(1)));
  }

  int parallelism() {
    return parallelism;
  }

  RunListener listener() {
    return listener;
  }

  private RunOptions with(Consumer<RunOptions> change) {
    RunOptions copy = new RunOptions();
    copy.selects = selects;
    copy.fullRefresh = fullRefresh;
    copy.resetMode = resetMode;
    copy.continuous = continuous;
    copy.includesTests = includesTests;
    copy.keepsRows = keepsRows;
    copy.retries = retries;
    copy.backOff = backOff;
    copy.parallelism = parallelism;
    copy.listener = listener;
    change.accept(copy);
    return copy;
  }

  private static void require(boolean holds, String problem) {
    if (!holds) {
      throw new PipelineException(ErrorCode.OPTION_INVALID, problem, "Give another value.");
    }
  }
}
