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
        flag(state.folder(), latest, writer.getKey());
      }
    }
  }

  /** A merge does so only if it changes the table's definition anyway. */
  @SuppressWarnings("try") // The turn is only held.
  private void flag(StateFolder folder, DeltaSnapshot read, String marker) {
    if (folder.isFlaggedIn(read.definition().orElseThrow())) {
      return;
    }
    try (CommitTurn turn = target.takeTurn()) {
      target.commit(
          target.latest(),
          Optional.empty(),
          latest ->
              latest.marker(marker) >= 0 && !isReplaced(read, latest, folder)
                  ? change(
                      folder.flagged(latest.definition().orElseThrow(), true), Map.of(), "flagged")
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
      String marker = writer.getKey();
      Optional<String> id = writer.getValue();
      if (id.map(own::contains).orElse(!sinks.isEmpty())) {
        MergeState state = stateOf(snapshot, writer);
        StatePruning.of(target, state, before)
            .ifPresent(pruning -> prune(pruning, state.folder(), snapshot, marker));
      } else if (snapshot.marker(marker) >= 0 && id.isPresent()) {
        tally.note(
            "not pruned: the CDC state of writer '%s', which is no selected node's"
                .formatted(id.get()));
      }
    }
  }

  private void prune(StatePruning pruning, StateFolder folder, DeltaSnapshot read, String marker) {
    long keys = pruning.count();
    if (keys == 0 || policy.isDryRun() || commit(pruning, folder, read, marker)) {
      tally.pruned(keys);
    } else {
      tally.note("not pruned: CDC state that another write changed meanwhile");
    }
  }

  @SuppressWarnings("try") // The turn is only held.
  private boolean commit(
      StatePruning pruning, StateFolder folder, DeltaSnapshot read, String marker) {
    boolean mayHaveLanded = false;
    try {
      pruning.writeRows();
      try (CommitTurn turn = target.takeTurn()) {
        mayHaveLanded = true;
        CommittedBy committer =
            target.commit(
                target.latest(),
                Optional.empty(),
                latest ->
                    latest.marker(marker) == read.marker(marker)
                            && !isReplaced(read, latest, folder)
                        ? change(
                            latest.definition().orElseThrow(),
                            Map.of(marker, pruning.writeState(latest.version())),
                            "pruned")
                        : Optional.empty());
        mayHaveLanded = committer != CommittedBy.NONE;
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

  private static boolean isReplaced(DeltaSnapshot read, DeltaSnapshot later, StateFolder folder) {
    return !later.tableId().equals(read.tableId())
        || folder.lastRollback(read.version() + 1, later.version()).isPresent();
  }

  private static Optional<DeltaChange> change(
      TableDefinition table, Map<String, Long> markers, String verb) {
    String note = "sluice maintain: %s CDC state".formatted(verb);
    Commit.History history =
        new Commit.History(false, Optional.empty(), Optional.of(note), Map.of());
    return Optional.of(new DeltaChange(table, Optional.empty(), markers, Map.of(), history));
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
