package io.sluice.run;

import io.sluice.api.WriteResult;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Hears of a run's progress, one call at a time, on the run's threads. No text holds a secret. */
public interface RunListener {
  /** The nodes of this run, each after those that it needs. */
  default void planned(List<String> nodes) {}

  /** With the reason, if the node is rebuilt. A skipped node finishes without having started. */
  default void started(String node, Optional<String> refresh) {}

  /** What a stream has written since it started to catch up. */
  default void progressed(String node, WriteResult total) {}

  /** New rows of a stream that keeps running. */
  default void streamed(String node, WriteResult added) {}

  default void noticed(String node, String text) {}

  default void retrying(NodeOutcome.Failed failure, Duration wait) {}

  /** In a continuous run, each time that the node has caught up or was computed again. */
  default void finished(NodeOutcome outcome) {}
}
