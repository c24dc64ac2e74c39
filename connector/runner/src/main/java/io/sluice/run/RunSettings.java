package io.sluice.run;

import io.sluice.spec.ResetMode;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** What a {@link RunOptions} holds, for the runner. It is not part of the public API. */
public final class RunSettings {
  private static final RunListener SILENT = new RunListener() {};

  List<String> selects = List.of();
  boolean fullRefresh;
  Optional<ResetMode> resetMode = Optional.empty();
  boolean continuous;
  boolean includesTests;
  boolean keepsRows;
  int retries;
  Duration backOff = Duration.ZERO;
  int parallelism = 4;
  RunListener listener = SILENT;

  RunSettings() {}

  public static RunSettings of(RunOptions options) {
    return options.settings;
  }

  public List<String> selects() {
    return selects;
  }

  public boolean isFullRefresh() {
    return fullRefresh;
  }

  public Optional<ResetMode> resetMode() {
    return resetMode;
  }

  public boolean includesTests() {
    return includesTests;
  }

  public boolean keepsRows() {
    return keepsRows;
  }

  public boolean isContinuous() {
    return continuous;
  }

  public int retries() {
    return retries;
  }

  /** After so many failures in a row. */
  public Duration waitAfter(int failures) {
    return Collections.min(
        List.of(backOff.multipliedBy(1L << Math.min(failures - 1, 20)), Duration.ofMinutes(1)));
  }

  public int parallelism() {
    return parallelism;
  }

  public RunListener listener() {
    return listener;
  }

  RunSettings copy() {
    RunSettings copy = new RunSettings();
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
    return copy;
  }
}
