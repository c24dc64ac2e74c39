package io.sluice.run;

import io.sluice.spec.NodeSpec;

/** Hears of a run's progress. A skipped node finishes without having started. */
public interface RunListener {
  default void started(NodeSpec node) {}

  default void finished(NodeOutcome outcome) {}
}
