package io.sluice.merge.state;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusable;
import io.sluice.error.Refusals;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.spec.MergeSpec;
import io.sluice.storage.TimedIds;
import io.sluice.storage.UnusedFiles;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * The hidden state that belongs to one version of a table. The table names it by a transaction id,
 * so the commit that changes the rows also switches the state.
 *
 * @param folder where the next state goes
 * @param id -1 if there is none
 * @param isRecorded whether the table's marker names it; not so after a RESTORE or CLONE
 * @param isInDoubt whether the log has dropped commits after it, which may have been either
 * @param later the commits after it, in the table where it lies
 * @param table its definition in that version; present with a manifest
 */
public record MergeState(
    StateFolder folder,
    long id,
    Optional<Manifest> manifest,
    boolean isRecorded,
    boolean isInDoubt,
    LaterCommits later,
    Optional<TableDefinition> table)
    implements Refusable {
  static final long NONE = -1;

  /** Delta cleans its log by whole days. */
  private static final Duration RENEWAL = Duration.ofDays(1);

  /** For a write that starts afresh, or rows that have none. */
  public static MergeState none(StateFolder folder, boolean isRecorded) {
    LaterCommits later = new LaterCommits(folder, 0, -1);
    return new MergeState(
        folder, NONE, Optional.empty(), isRecorded, false, later, Optional.empty());
  }

  /** After a RESTORE or a CLONE, that of the version which the rows came from. */
  public static MergeState of(
      DeltaTarget target, DeltaSnapshot snapshot, StateFolder folder, String marker) {
    return target.place().get(new StateLookup(target, snapshot, folder, marker)::find);
  }

  /** Where this one lies: in the source's folder, until a clone's first merge. */
  public StateFolder origin() {
    return later.folder();
  }

  @Override
  public Refusals refusals() {
    return folder.target().refusals();
  }

  public Optional<StateColumns> columns() {
    return manifest.map(own -> StateColumns.of(own, table.orElseThrow(), refusals()));
  }

  public Map<String, String> treatment() {
    return columns().map(StateColumns::treatment).orElse(Map.of());
  }

  public void checkSettings(MergeSpec spec) {
    Manifest.Settings own = Manifest.Settings.of(spec);
    Manifest.Settings earlier = columns().map(StateColumns::settings).orElse(own);
    if (!earlier.equals(own)) {
      throw refusal(
          ErrorCode.MERGE_STATE_CONFLICT,
          "it was merged with %s, but this write has %s"
              .formatted(earlier.describe(), own.describe()),
          "Keep those options. To change them, " + StateFolder.STARTING_ANEW);
    }
  }

  /** The sequence of each node that has merged, and under "" that of other writes. */
  public Map<String, List<String>> orderBy() {
    return columns().map(StateColumns::orderBy).orElse(Map.of());
  }

  /** Of the rows as they are now; in doubt, as they must be. Reads the log. */
  public RowDigest digest() {
    RowDigest stored = columns().map(StateColumns::digest).orElse(RowDigest.UNKNOWN);
    boolean holds = stored.known() && (isInDoubt || (isRecorded && !later.mayEditRows()));
    return holds ? stored : stored.unknown();
  }

  /** Writes it with other runs or another digest, for the commit after a version. Gives the id. */
  public long writeNext(long version, List<Manifest.Run> runs, RowDigest digest) {
    long nextId = TimedIds.next();
    Manifest own = manifest.orElseThrow();
    RowDigest stored = columns().orElseThrow().asStored(digest);
    if (stored.known() && new LaterCommits(folder, later.last() + 1, version).mayEditRows()) {
      stored = stored.unknown();
    }
    // Only a merge settles a doubt, which a later version would hide.
    long readVersion = isInDoubt ? own.readVersion() : version;
    folder.write(nextId, own.with(readVersion, runs, ages(), own.tableSchema(), stored));
    return nextId;
  }

  /** Whether it has a manifest, of which the table's properties do not tell. */
  public boolean lacksFlag() {
    return table.isPresent() && !folder.isFlaggedIn(table.get());
  }

  /**
   * Whether a merge must write a manifest even if it changes nothing. Having seen that no later
   * commit is a RESTORE, it must say so before the log drops them.
   */
  public boolean needsRenewal() {
    return !isRecorded
        || isInDoubt
        || lacksFlag()
        || (later.exist()
            && ages().lastBefore(Instant.now().minus(RENEWAL))
                >= manifest.orElseThrow().generation());
  }

  /** Otherwise the result would depend on which flow came last. */
  public void checkTreatment(Map<String, String> own) {
    for (Map.Entry<String, String> stored : treatment().entrySet()) {
      String column = stored.getKey();
      String earlier = stored.getValue();
      if (!own.getOrDefault(column, earlier).equals(earlier)) {
        throw refusal(
            ErrorCode.MERGE_STATE_CONFLICT,
            "column %s was %s, but in this write it is %s"
                .formatted(column, earlier, own.get(column)),
            "Give all flows the same column lists; only one with ignore_null_updates in every"
                + " column may send fewer columns. To change them, "
                + StateFolder.STARTING_ANEW);
      }
    }
  }

  public GenerationTimes ages() {
    if (manifest.isEmpty()) {
      return GenerationTimes.NONE;
    }
    return Objects.requireNonNullElseGet(
        manifest.get().ages(),
        () -> GenerationTimes.NONE.with(manifest.get().generation(), TimedIds.timeOf(id)));
  }

  /** The files that neither this state needs, nor one that was current since a time. */
  public UnusedFiles superseded(Instant before) throws IOException {
    // After a RESTORE, the way back to the state leads through the manifests in between.
    return isRecorded ? folder.superseded(id, manifest, before) : UnusedFiles.NONE;
  }

  public List<Manifest.Run> runs() {
    return manifest.map(Manifest::runs).orElse(List.of());
  }
}
