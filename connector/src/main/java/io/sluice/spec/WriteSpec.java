package io.sluice.spec;

import io.sluice.error.Refusals;
import java.util.List;
import java.util.Optional;

/**
 * Everything that one {@code format("pipeline")} write was asked to do, checked but not yet run.
 *
 * @param sinks those that one scan fills, the write's own first; none if it only defines a view
 * @param checkpoint a stream's, if the options name one
 * @param stagingPath where rows wait for aggregate rules and custom writers, if the options say
 */
public record WriteSpec(
    List<SinkSpec> sinks,
    List<ViewSpec> views,
    Refresh refresh,
    Optional<String> checkpoint,
    Optional<String> stagingPath) {

  /** The sink that the write's own options describe. */
  public SinkSpec first() {
    return sinks.get(0);
  }

  /** As a stream's batch. Only a query's first batch refreshes, so that a restart does not. */
  public WriteSpec forBatch(TransactionId batch) {
    Refresh now = batch.version() == 0 ? refresh : Refresh.INCREMENTAL;
    return new WriteSpec(
        sinks.stream().map(sink -> sink.with(now, Optional.of(batch))).toList(),
        List.of(),
        now,
        checkpoint,
        stagingPath);
  }

  /** The same sinks, to be cleared. */
  public WriteSpec asReset() {
    return new WriteSpec(
        sinks.stream().map(sink -> sink.with(Refresh.RESET, Optional.empty())).toList(),
        views,
        Refresh.RESET,
        checkpoint,
        stagingPath);
  }

  /** The same tables and folders, to be made if they are missing. */
  public WriteSpec asCreation() {
    return new WriteSpec(
        sinks.stream().filter(SinkSpec::hasPath).map(SinkSpec::asCreation).toList(),
        List.of(),
        Refresh.INCREMENTAL,
        checkpoint,
        stagingPath);
  }

  /** For the errors of the write as a whole. */
  public Refusals refusals() {
    return sinks.isEmpty() ? new Refusals(views.get(0).name()) : first().target().refusals();
  }
}
