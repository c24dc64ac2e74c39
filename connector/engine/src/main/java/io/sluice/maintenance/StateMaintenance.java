package io.sluice.maintenance;

import io.sluice.catalyst.Expressions;
import io.sluice.format.delta.action.Commit;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.table.DeltaChange;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.format.delta.table.RowSet;
import io.sluice.format.delta.table.TableRows;
import io.sluice.merge.RowHasher;
import io.sluice.merge.StatePruning;
import io.sluice.merge.state.LaterCommits;
import io.sluice.merge.state.Manifest;
import io.sluice.merge.state.MergeState;
import io.sluice.merge.state.RowDigest;
import io.sluice.merge.state.StateFolder;
import io.sluice.spec.Sharing;
import io.sluice.spec.SinkSpec;
import io.sluice.storage.CommittedBy;
import io.sluice.write.ownership.StoredSharing;
import io.sluice.write.ownership.WriterTransactions;
import java.io.IOException;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import org.apache.spark.sql.Column;

/** Tidies and prunes the CDC state in a table's folder. */
record StateMaintenance(DeltaTarget target, MaintenancePolicy policy, MaintenanceTally tally) {
  /** For every writer, since nothing that counts is forgotten. */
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
        renew(state, latest, writer.getKey(), writer.getValue());
      }
    }
  }

  /** Gives a state the flag and the digest by which it is known once the log has expired. */
  private void renew(MergeState state, DeltaSnapshot read, String marker, Optional<String> writer) {
    boolean rehashes = state.isRecorded() && !state.isInDoubt() && !state.digest().known();
    Optional<String> lost = state.columns().orElseThrow().lostColumn();
    if (rehashes && lost.isPresent()) {
      tally.note("not renewed: CDC state whose column %s has been dropped".formatted(lost.get()));
    } else if (rehashes) {
      RowDigest digest = readDigest(state, read, writer);
      commit(
          state,
          read,
          marker,
          "renewed",
          at -> Map.of(marker, state.writeNext(at, state.runs(), digest)));
    } else if (state.lacksFlag()) {
      commit(state, read, marker, "flagged", at -> Map.of());
    }
  }

  private RowDigest readDigest(MergeState state, DeltaSnapshot read, Optional<String> writer) {
    TableDefinition table = read.definition().orElseThrow();
    Column owner = StoredSharing.of(read, target.refusals()).ownerOfRow(target.session());
    RowSet owned = RowSet.ALL;
    if (writer.isPresent()) {
      owned = RowSet.matching(target.session(), table, owner.equalTo(writer.get()));
      owned = owned.decidedByTag(Commit.WRITER_TAG, writer.get());
    }
    Manifest.Settings settings = state.columns().orElseThrow().settings();
    return RowHasher.read(
        new TableRows(target, table), owned, owned.filesIn(read), settings, state.digest());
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
            .ifPresent(pruning -> prune(pruning, state, snapshot, marker));
      } else if (snapshot.marker(marker) >= 0 && id.isPresent()) {
        tally.note(
            "not pruned: the CDC state of writer '%s', which is no selected node's"
                .formatted(id.get()));
      }
    }
  }

  private void prune(StatePruning pruning, MergeState state, DeltaSnapshot read, String marker) {
    long keys = pruning.count();
    if (keys > 0 && !policy.isDryRun()) {
      List<Manifest.Run> runs = pruning.write();
      RowDigest digest = state.digest();
      if (!commit(
          state, read, marker, "pruned", at -> Map.of(marker, state.writeNext(at, runs, digest)))) {
        tally.note("not pruned: CDC state that another write changed meanwhile");
        return;
      }
    }
    tally.pruned(keys);
  }

  /**
   * False if the state has been replaced since it was read. What no commit names is superseded.
   *
   * @param markers those of the commit after a version
   */
  private boolean commit(
      MergeState state,
      DeltaSnapshot read,
      String marker,
      String verb,
      LongFunction<Map<String, Long>> markers) {
    Optional<String> note = Optional.of(LaterCommits.MAINTAIN + verb + " CDC state");
    Commit.History history = new Commit.History(false, Optional.empty(), note, Map.of());
    Function<DeltaSnapshot, Optional<DeltaChange>> plan =
        latest -> {
          if (latest.marker(marker) != read.marker(marker)
              || !latest.tableId().equals(read.tableId())
              || state.folder().lastRollback(read.version() + 1, latest.version()).isPresent()) {
            return Optional.empty();
          }
          TableDefinition table = state.folder().flagged(latest.definition().orElseThrow(), true);
          Map<String, Long> next = markers.apply(latest.version());
          return Optional.of(new DeltaChange(table, Optional.empty(), next, Map.of(), history));
        };
    return target.commitInTurn(Optional.empty(), plan) != CommittedBy.NONE;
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
