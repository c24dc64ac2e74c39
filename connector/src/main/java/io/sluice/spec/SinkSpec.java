package io.sluice.spec;

import java.util.List;
import java.util.Optional;

/**
 * One sink of a write. The rules, the refresh and the transaction id are the same in all of them.
 *
 * @param quarantine where rejects are or would be; empty if the sink can have no such table
 * @param merge present if the rows are change events; a stream keeps its output mode, and an
 *     overwrite starts afresh
 */
public record SinkSpec(
    TargetSpec target,
    Optional<CustomWriterSpec> customWriter,
    Optional<KafkaSinkSpec> kafka,
    Optional<TargetSpec> quarantine,
    boolean isQuarantine,
    boolean isStream,
    Mode mode,
    Optional<MergeSpec> merge,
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

  /** Follows a table's name or path in that of its quarantine, by default. */
  public static final String QUARANTINE_SUFFIX = "_quarantine";

  public boolean quarantinesRows() {
    return expectations.stream().anyMatch(rule -> rule.action() == Expectation.Action.QUARANTINE);
  }

  /** Whether the options limit an overwrite to a condition or to some partitions. */
  public boolean overwritesInPart() {
    return replaceWhere.isPresent() || overwritesPartitions();
  }

  public boolean overwritesPartitions() {
    return partitionOverwrite.equals(Optional.of(PartitionOverwrite.DYNAMIC));
  }

  /** False for a topic, and for a custom writer that was given none. */
  public boolean hasPath() {
    return kafka.isEmpty() && customWriter.map(CustomWriterSpec::hasTarget).orElse(true);
  }

  /** Whether Kafka or a custom writer stores the rows, so that Sluice cannot skip a replay. */
  public boolean handsRowsOver() {
    return kafka.isPresent() || customWriter.isPresent();
  }

  /** Beside the target, and apart for each writer or node that streams into it. */
  public Optional<String> defaultCheckpoint() {
    String name =
        sharing
            .name()
            .or(() -> nodeName.map(node -> pipelineName.orElse("") + "." + node))
            .orElse("stream");
    return Names.beside(target.path(), "_checkpoints")
        .filter(folder -> hasPath())
        .map(folder -> folder + "/" + Names.folderFor(name));
  }

  /** With the row rules, so that the quarantine is made too. */
  SinkSpec asCreation() {
    return new SinkSpec(
        target,
        Optional.empty(),
        Optional.empty(),
        quarantine,
        isQuarantine,
        false,
        Mode.IGNORE,
        merge,
        Refresh.INCREMENTAL,
        resetMode,
        Optional.empty(),
        Optional.empty(),
        Optional.empty(),
        sharing,
        expectations.stream().filter(rule -> rule.type() == Expectation.Type.ROW).toList(),
        Optional.empty(),
        userMetadata,
        pipelineName,
        nodeName);
  }

  public SinkSpec with(Refresh otherRefresh, Optional<TransactionId> otherTransaction) {
    return new SinkSpec(
        target,
        customWriter,
        kafka,
        quarantine,
        isQuarantine,
        isStream,
        mode,
        merge,
        otherRefresh,
        resetMode,
        replaceWhere,
        partitionOverwrite,
        overwriteSchema,
        sharing,
        expectations,
        otherTransaction,
        userMetadata,
        pipelineName,
        nodeName);
  }
}
