package io.sluice.spec;

import io.sluice.name.Names;
import java.util.List;
import java.util.Optional;

/**
 * One sink of a write. The rules, the refresh and the transaction id are the same in all of them.
 *
 * @param quarantine where rejects are or would be; empty if the sink can have no such table
 * @param merge present if the rows are change events; a stream keeps its output mode, and an
 *     overwrite starts afresh
 * @param stamp what the write adds to the provenance, as JSON
 */
public record SinkSpec(
    TargetSpec target,
    SinkKind kind,
    Optional<TargetSpec> quarantine,
    boolean isQuarantine,
    boolean isStream,
    Mode mode,
    Optional<MergeSpec> merge,
    Refresh refresh,
    ResetMode resetMode,
    Optional<OverwriteCondition> replaceWhere,
    Optional<PartitionOverwrite> partitionOverwrite,
    Optional<Boolean> overwriteSchema,
    Sharing sharing,
    List<Expectation> expectations,
    Optional<TransactionId> transaction,
    Optional<String> userMetadata,
    Optional<String> pipelineName,
    Optional<String> nodeName,
    Optional<String> runId,
    Optional<String> stamp) {

  /** Follows a table's name or path in that of its quarantine, by default. */
  public static final String QUARANTINE_SUFFIX = "_quarantine";

  public boolean quarantinesRows() {
    return expectations.stream().anyMatch(rule -> rule.action() == Expectation.Action.QUARANTINE);
  }

  /** The quarantine, if a rule sends rows there. */
  public Optional<TargetSpec> usedQuarantine() {
    return quarantinesRows() ? quarantine : Optional.empty();
  }

  /** The target, if it {@link #hasPath}. */
  public Optional<TargetSpec> targetWithPath() {
    return hasPath() ? Optional.of(target) : Optional.empty();
  }

  /** Whether the options limit an overwrite to a condition or to some partitions. */
  public boolean overwritesInPart() {
    return replaceWhere.isPresent() || overwritesPartitions();
  }

  /** Whether each write takes away rows that an earlier one wrote. */
  public boolean replacesRows() {
    return mode == Mode.OVERWRITE
        || mode == Mode.COMPLETE
        || (refresh != Refresh.INCREMENTAL && !isStream);
  }

  public boolean overwritesPartitions() {
    return partitionOverwrite.equals(Optional.of(PartitionOverwrite.DYNAMIC));
  }

  /** False for a topic, and for a custom writer that was given none. */
  public boolean hasPath() {
    return kind instanceof SinkKind.Custom custom ? custom.writer().hasTarget() : !isExternal();
  }

  /** Whether its path is a Delta table's, whoever fills it. */
  public boolean hasTable() {
    return hasPath() && target.format() == Format.DELTA;
  }

  public boolean isExternal() {
    return kind.isExternal();
  }

  public Optional<CustomWriterSpec> customWriter() {
    return kind instanceof SinkKind.Custom custom ? Optional.of(custom.writer()) : Optional.empty();
  }

  /** Beside the target, and apart for each writer or node that streams into it. */
  public Optional<String> defaultCheckpoint() {
    String name =
        sharing
            .name()
            .or(() -> nodeName.map(node -> pipelineName.orElse("") + "." + node))
            .orElse("stream");
    return targetWithPath()
        .flatMap(own -> Names.beside(own.path(), "_checkpoints"))
        .map(folder -> folder + "/" + Names.folderFor(name));
  }

  /** With the row rules, so that the quarantine is made too. */
  SinkSpec asCreation() {
    return new SinkSpec(
        target,
        SinkKind.storing(target),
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
        isExternal() ? Optional.empty() : pipelineName,
        nodeName,
        runId,
        stamp);
  }

  /**
   * Whether its target gets a record of what made it. A quarantine may serve many pipelines, and so
   * may a custom writer.
   */
  public boolean isOwned() {
    return pipelineName.isPresent() && nodeName.isPresent() && !isQuarantine && !isExternal();
  }

  /** It commits before the other sinks, so that no crash leaves them rows that it lacks. */
  public boolean isHandover() {
    return stamp.equals(Optional.of(ProvenanceOptions.HANDOVER));
  }

  public SinkSpec stamped(String json) {
    return with(refresh, transaction, Optional.of(json));
  }

  public SinkSpec with(Refresh otherRefresh, Optional<TransactionId> otherTransaction) {
    return with(otherRefresh, otherTransaction, stamp);
  }

  private SinkSpec with(
      Refresh otherRefresh, Optional<TransactionId> otherTransaction, Optional<String> otherStamp) {
    return new SinkSpec(
        target,
        kind,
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
        nodeName,
        runId,
        otherStamp);
  }
}
