package io.sluice.merge;

import io.sluice.bridge.DeltaSnapshot;
import io.sluice.bridge.Rollbacks;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.spec.MergeSpec;
import io.sluice.target.DeltaTarget;
import io.sluice.target.Garbage;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The hidden state that belongs to one version of a table. The table names it by a transaction id,
 * so the commit that changes the rows also switches the state.
 *
 * @param id -1 if there is none
 */
public record MergeState(
    StateFolder folder, long id, Optional<Manifest> manifest, Refusals refusals) {
  private static final Logger LOG = LoggerFactory.getLogger(MergeState.class);
  private static final long NONE = -1;

  /** For a write that starts afresh. */
  public static MergeState none(DeltaTarget target, StateFolder folder) {
    return new MergeState(folder, NONE, Optional.empty(), target.refusals());
  }

  /** After a RESTORE, that of the restored version. */
  public static MergeState of(
      DeltaTarget target, DeltaSnapshot snapshot, StateFolder folder, String marker) {
    long id = snapshot.marker(marker);
    if (id == NONE) {
      return none(target, folder);
    }
    return target
        .place()
        .get(
            () -> {
              Manifest manifest =
                  folder
                      .read(id)
                      .orElseThrow(() -> folder.damaged("%d.json is missing".formatted(id), null));
              return new MergeState(folder, id, Optional.of(manifest), target.refusals())
                  .rolledBack(target, marker, snapshot.version());
            });
  }

  void checkSettings(MergeSpec spec) {
    Manifest.Settings own = Manifest.Settings.of(spec);
    manifest
        .map(Manifest::settings)
        .filter(earlier -> !earlier.equals(own))
        .ifPresent(
            earlier -> {
              throw refusals.of(
                  ErrorCode.MERGE_STATE_CONFLICT,
                  "it was merged with %s, but this write has %s"
                      .formatted(earlier.describe(), own.describe()),
                  "Keep those options. To change them, " + StateFolder.STARTING_ANEW);
            });
  }

  /** Otherwise the result would depend on which flow came last. */
  void checkTreatment(Map<String, String> own) {
    manifest
        .map(Manifest::treatment)
        .orElse(Map.of())
        .forEach(
            (column, earlier) -> {
              if (!own.getOrDefault(column, earlier).equals(earlier)) {
                throw refusals.of(
                    ErrorCode.MERGE_STATE_CONFLICT,
                    "column %s was %s, but in this write it is %s"
                        .formatted(column, earlier, own.get(column)),
                    "Give all flows the same column lists; only one with ignore_null_updates may"
                        + " send fewer columns. To change them, "
                        + StateFolder.STARTING_ANEW);
              }
            });
  }

  Ages ages() {
    return manifest
        .map(
            own ->
                Objects.requireNonNullElseGet(
                    own.ages(), () -> Ages.NONE.with(own.generation(), StateFolder.timeOf(id))))
        .orElse(Ages.NONE);
  }

  /** The files that neither this state needs, nor one that was current since a time. */
  public Garbage superseded(Instant before) throws IOException {
    return manifest.isEmpty() ? Garbage.NONE : folder.superseded(id, manifest.get(), before);
  }

  List<Manifest.Run> runs() {
    return manifest.map(Manifest::runs).orElse(List.of());
  }

  /**
   * Where the earlier state is gone the rows are adopted anew: this one would reject valid events.
   */
  private MergeState rolledBack(DeltaTarget target, String marker, long version)
      throws IOException {
    Rollbacks rollbacks = target.rollbacks();
    Optional<Long> restored =
        rollbacks.lastAmong(manifest.orElseThrow().readVersion() + 2, version);
    Optional<Long> earlierId =
        restored.flatMap(to -> to < 0 ? Optional.of(NONE) : rollbacks.markerAt(to, marker));
    if (earlierId.isEmpty()) {
      return this;
    }
    if (earlierId.get() == NONE) {
      return none(target, folder);
    }
    Optional<Manifest> earlier = folder.read(earlierId.get());
    if (earlier.isEmpty() || !folder.isWhole(earlier.get())) {
      LOG.warn(
          "{} was restored to a version whose CDC state is gone, so its tombstones are forgotten",
          refusals.target());
      return none(target, folder);
    }
    return new MergeState(folder, earlierId.get(), earlier, refusals)
        .rolledBack(target, marker, restored.orElseThrow());
  }
}
