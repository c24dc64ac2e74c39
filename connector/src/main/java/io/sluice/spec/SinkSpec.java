package io.sluice.spec;

import java.util.List;
import java.util.Optional;

/**
 * Everything that one {@code format("pipeline")} write was asked to do, checked but not yet run.
 *
 * @param quarantine where rejects are or would be; empty if the sink can have no such table
 */
public record SinkSpec(
    TargetSpec target,
    Optional<TargetSpec> quarantine,
    boolean isQuarantine,
    Mode mode,
    Refresh refresh,
    ResetMode resetMode,
    Optional<String> replaceWhere,
    Optional<PartitionOverwrite> partitionOverwrite,
    Optional<Boolean> overwriteSchema,
    Sharing sharing,
    List<Expectation> expectations,
    Optional<TransactionId> transaction,
    Optional<String> userMetadata,
    Optional<String> pipelineName,
    Optional<String> nodeName) {

  public boolean quarantinesRows() {
    return expectations.stream().anyMatch(rule -> rule.action() == Expectation.Action.QUARANTINE);
  }
}
