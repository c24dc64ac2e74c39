package io.sluice.run.update;

import io.sluice.api.WriteResult;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.NodeOutcome;
import io.sluice.run.RunListener;
import io.sluice.run.source.Failures;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/** Passes a run's events on one at a time. A listener that fails must not fail a node. */
final class Listeners implements RunListener {
  private final List<RunListener> all;
  private final PipelineSpec pipeline;
  private final Set<List<String>> said = new HashSet<>();

  Listeners(List<RunListener> all, PipelineSpec pipeline) {
    this.all = all;
    this.pipeline = pipeline;
  }

  @Override
  public void planned(List<String> nodes) {
    tell(listener -> listener.planned(nodes));
  }

  @Override
  public void started(String node, Optional<String> refresh) {
    tell(listener -> listener.started(node, refresh));
  }

  @Override
  public void progressed(String node, WriteResult total) {
    tell(listener -> listener.progressed(node, total));
  }

  @Override
  public void streamed(String node, WriteResult added) {
    tell(listener -> listener.streamed(node, added));
  }

  /** Once, although each attempt and restart reads the sources again. */
  @Override
  public synchronized void noticed(String node, String text) {
    if (said.add(List.of(node, text))) {
      tell(listener -> listener.noticed(node, Failures.notice(text, pipeline)));
    }
  }

  @Override
  public void retrying(NodeOutcome.Failed failure, Duration wait) {
    tell(listener -> listener.retrying(failure, wait));
  }

  @Override
  public void finished(NodeOutcome outcome) {
    tell(listener -> listener.finished(outcome));
  }

  private synchronized void tell(Consumer<RunListener> event) {
    for (RunListener listener : all) {
      try {
        event.accept(listener);
      } catch (RuntimeException failure) {
        LoggerFactory.getLogger(Listeners.class).warn("A listener of the run failed", failure);
      }
    }
  }
}
