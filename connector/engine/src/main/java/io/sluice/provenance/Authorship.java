package io.sluice.provenance;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.format.delta.history.Rollbacks;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.spec.Refresh;
import io.sluice.spec.SinkSpec;
import io.sluice.storage.TargetVersion;
import io.sluice.write.ownership.StoredSharing;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a write that names its pipeline and node does about its target's provenance. */
public record Authorship(SinkSpec sink, ProvenanceStore store) {
  /**
   * Refuses a table that another pipeline owns. A table without a record belongs to the pipeline
   * that last wrote it, as far as the log tells.
   */
  public static void checkOwner(SinkSpec sink, DeltaTarget table, DeltaSnapshot snapshot) {
    if (!sink.isOwned()
        || !snapshot.exists()
        || StoredSharing.of(snapshot, table.refusals()).isShared()) {
      return;
    }
    Authorship whole = new Authorship(sink, ProvenanceStore.ofTable(table, Optional.empty()));
    whole.checkIsOwner(
        whole
            .current(snapshot)
            .map(Provenance::pipeline)
            .or(() -> lastWriteOf(table, snapshot).map(Rollbacks.NamedWrite::pipeline)));
  }

  /** The same for a folder, which has no log. */
  public void checkOwner(TargetVersion folder) {
    if (sink.isOwned()) {
      checkIsOwner(current(folder).map(Provenance::pipeline));
    }
  }

  static Optional<Rollbacks.NamedWrite> lastWriteOf(DeltaTarget table, DeltaSnapshot snapshot) {
    return table.place().get(() -> table.rollbacks().lastNamedWrite(snapshot.version()));
  }

  /**
   * A commit's transaction ids with that of the provenance, which it stores if that changes. Call
   * it just before the commit.
   */
  public Map<String, Long> stamp(Map<String, Long> markers, TargetVersion version) {
    if (!sink.isOwned()) {
      return markers;
    }
    Optional<Provenance> current = current(version);
    if (sink.sharing().name().isEmpty()) {
      checkIsOwner(current.map(Provenance::pipeline)); // A rival may have made it meanwhile.
    }
    Provenance before = current.orElse(Provenance.UNOWNED);
    Provenance after;
    if (sink.refresh() == Refresh.RESET) {
      after = before.keepingOnly(List.of());
    } else {
      boolean isAfresh = sink.refresh() == Refresh.FULL;
      after = Stamp.of(sink).on(isAfresh ? before.keepingOnly(List.of()) : before, sink);
    }
    Map<String, Long> all = new HashMap<>(markers);
    if (!after.equals(before)) {
      all.putAll(store.write(after, version));
    } else if (current.isPresent() && !markers.isEmpty()) {
      // A refresh must not forget it; and in the newest commit it is found without a search.
      all.putAll(store.keep(version));
    }
    return all;
  }

  /** A damaged record does not keep its rows from being rebuilt. */
  private Optional<Provenance> current(TargetVersion version) {
    try {
      return store.read(version);
    } catch (PipelineException failure) {
      if (failure.code() != ErrorCode.STATE_INVALID || sink.refresh() == Refresh.INCREMENTAL) {
        throw failure;
      }
      return Optional.empty();
    }
  }

  private void checkIsOwner(Optional<String> owner) {
    String own = sink.pipelineName().orElseThrow();
    if (owner.isPresent() && !owner.get().isEmpty() && !owner.get().equals(own)) {
      throw sink.target()
          .refusal(
              ErrorCode.TABLE_OWNED,
              "it belongs to pipeline '%s', and this write is of pipeline '%s'"
                  .formatted(owner.get(), own),
              "Write another table, or share this one. To hand it over, run 'tables adopt' for"
                  + " this pipeline or 'tables release' for its owner.");
    }
  }
}
