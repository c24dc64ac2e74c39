package io.sluice.maintenance;

import io.sluice.catalyst.Expressions;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.format.delta.action.Commit;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.table.DeltaChange;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.merge.StatePruning;
import io.sluice.merge.state.MergeState;
import io.sluice.merge.state.StateFolder;
import io.sluice.spec.Sharing;
import io.sluice.spec.SinkSpec;
import io.sluice.storage.CommitTurn;
import io.sluice.storage.CommittedBy;
import io.sluice.write.ownership.WriterTransactions;
import java.io.IOException;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Tidies and prunes the CDC state in a table's folder. */
record StateMaintenance(DeltaTarget target, MaintenancePolicy policy, MaintenanceTally tally) {
  /** For every writer, since no state that counts is changed. */
  void tidy(DeltaSnapshot snapshot) throws IOException {
    tally.removeAbandoned(
        target.place(),
        new StateFolder(target, Optional.empty()).abandoned(policy.abandonedBefore()));
    // A running merge's files cannot be told from superseded ones, so both ages must have passed.
    Instant before =
        Collections.min(
            List.of(
                policy.abandonedBefore(),
                policy.removedBefore(snapshot.definition().orElseThrow())));
    DeltaSnapshot latest = target.latest();
    for (Map.Entry<String, Optional<String>> writer :
        WriterTransactions.mergeStatesIn(latest).entrySet()) {
      MergeState state = stateOf(latest, writer);
      tally.vacuum(target.place(), state.superseded(before));
      if (state.manifest().isPresent() && !policy.isDryRun()) {
        flag(state.folder(), latest, writer);
      }
    }
  }

  /** A merge does so only if it changes the table's definition anyway. */
  @SuppressWarnings("try") // The turn is only held.
  private void flag(
      StateFolder folder, DeltaSnapshot read, Map.Entry<String, Optional<String>> writer) {
    if (folder.isFlaggedIn(read.definition().orElseThrow())) {
      return;
    }
    try (CommitTurn turn = target.takeTurn()) {
      target.commit(
          target.latest(),
          Optional.empty(),
          latest ->
              latest.marker(writer.getKey()) >= 0 && !isReplaced(read, latest, writer)
                  ? Optional.of(
                      change(
                          folder.flagged(latest.definition().orElseThrow(), true),
                          Map.of(),
                          "flagged"))
                  : Optional.empty());
    }
  }

  /** What another pipeline's writer may forget is not for this one to say. */
  void prune(Instant before, List<SinkSpec> sinks) {
    DeltaSnapshot snapshot = target.latest();
    Set<String> own =
        sinks.stream().flatMap(sink -> idOf(sink).stream()).collect(Collectors.toSet());
    for (Map.Entry<String, Optional<String>> writer :
        WriterTransactions.mergeStatesIn(snapshot).entrySet()) {
      if (writer.getValue().map(own::contains).orElse(!sinks.isEmpty())) {
        StatePruning.of(target, stateOf(snapshot, writer), before)
            .ifPresent(pruning -> prune(pruning, snapshot, writer));
      } else if (snapshot.marker(writer.getKey()) >= 0) {
        writer
            .getValue()
            .ifPresent(
                id ->
                    tally.note(
                        "not pruned: the CDC state of writer '%s', which is no selected node's"
                            .formatted(id)));
      }
    }
  }

  private void prune(
      StatePruning pruning, DeltaSnapshot read, Map.Entry<String, Optional<String>> writer) {
    long keys = pruning.count();
    if (keys == 0 || policy.isDryRun() || commit(pruning, read, writer)) {
      tally.pruned(keys);
    } else {
      tally.note("not pruned: CDC state that another write changed meanwhile");
    }
  }

  @SuppressWarnings("try") // The turn is only held.
  private boolean commit(
      StatePruning pruning, DeltaSnapshot read, Map.Entry<String, Optional<String>> writer) {
    String marker = writer.getKey();
    boolean mayHaveLanded = false;
    try {
      pruning.writeRows();
      try (CommitTurn turn = target.takeTurn()) {
        mayHaveLanded = true;
        mayHaveLanded =
            target.commit(
                    target.latest(),
                    Optional.empty(),
                    latest ->
                        latest.marker(marker) == read.marker(marker)
                                && !isReplaced(read, latest, writer)
                            ? Optional.of(
                                change(
                                    latest.definition().orElseThrow(),
                                    Map.of(marker, pruning.writeState(latest.version())),
                                    "pruned"))
                            : Optional.empty())
                != CommittedBy.NONE;
      }
      return mayHaveLanded;
    } catch (PipelineException failure) {
      mayHaveLanded = failure.code() == ErrorCode.COMMIT_OUTCOME_UNKNOWN;
      throw failure;
    } finally {
      if (!mayHaveLanded) {
        pruning.discard();
      }
    }
  }

  private boolean isReplaced(
      DeltaSnapshot read, DeltaSnapshot later, Map.Entry<String, Optional<String>> writer) {
    return !later.tableId().equals(read.tableId())
        || target
            .place()
            .get(
                () ->
                    target
                        .rollbacks()
                        .lastOrOverwriteAmong(
                            read.version() + 1, later.version(), writer.getValue()))
            .isPresent();
  }

  private static DeltaChange change(TableDefinition table, Map<String, Long> markers, String verb) {
    return new DeltaChange(
        table,
        Optional.empty(),
        markers,
        Map.of(),
        new Commit.History(
            false,
            Optional.empty(),
            Optional.of("sluice maintain: %s CDC state".formatted(verb)),
            Map.of()));
  }

  private MergeState stateOf(DeltaSnapshot snapshot, Map.Entry<String, Optional<String>> writer) {
    return MergeState.of(
        target, snapshot, new StateFolder(target, writer.getValue()), writer.getKey());
  }

  /** A table's stored options may share it although the sink does not say so. */
  private Optional<String> idOf(SinkSpec sink) {
    if (sink.sharing() instanceof Sharing.ByPredicate shared) {
      return shared
          .writerId()
          .or(() -> Optional.of(Expressions.canonical(target.session(), shared.predicate())));
    }
    return sink.sharing()
        .name()
        .or(
            () ->
                sink.pipelineName()
                    .flatMap(pipeline -> sink.nodeName().map(node -> pipeline + "." + node)));
  }
}
