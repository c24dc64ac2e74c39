package io.sluice.merge;

import io.sluice.catalyst.Expressions;
import io.sluice.error.Refusals;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.format.delta.table.SideFiles;
import io.sluice.merge.row.RowKind;
import io.sluice.merge.row.RowLayout;
import io.sluice.merge.state.Manifest;
import io.sluice.merge.state.MergeState;
import io.sluice.merge.state.StateFolder;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;

/**
 * One writer's state without the keys that no merge has changed since a time. Like a merge's, the
 * new state counts only once a commit names it.
 */
public final class StatePruning {
  private final DeltaTarget target;
  private final MergeState state;
  private final Manifest manifest;
  private final long horizon;
  private final long id = StateFolder.newId();
  private final Column generation = Expressions.column(RowLayout.GENERATION);
  private final Column[] keys;
  private final SideFiles run;

  private StatePruning(DeltaTarget target, MergeState state, long horizon) {
    this.target = target;
    this.state = state;
    this.manifest = state.manifest().orElseThrow();
    this.horizon = horizon;
    StructType schema = manifest.rowSchema();
    int count = schema.fieldIndex(RowLayout.KIND);
    this.keys = Expressions.columns(Arrays.copyOf(schema.fieldNames(), count));
    this.run = new SideFiles(target, state.folder().newRun(), schema, count, null);
  }

  /** Empty if nothing in the state is that old. */
  public static Optional<StatePruning> of(DeltaTarget target, MergeState state, Instant before) {
    long horizon = state.ages().lastBefore(before);
    return horizon == 0 || state.runs().isEmpty() || (state.isInDoubt() && !state.isRecorded())
        ? Optional.empty()
        : Optional.of(new StatePruning(target, state, horizon));
  }

  /** How many keys it forgets. */
  public long count() {
    return current().where(generation.leq(horizon)).select(keys).distinct().count();
  }

  public void writeRows() {
    run.written(run.plan().write(current().where(generation.gt(horizon))));
  }

  /** Writes the manifest, and gives the id that the commit after a version must record. */
  public long writeState(long readVersion) {
    // Only a merge can settle a doubt or hash edited rows; a later version would hide both.
    boolean awaitsMerge = state.isInDoubt() || (state.isRecorded() && state.mayBeEdited());
    Manifest.Run kept = new Manifest.Run(run.folder().getName(), run.files());
    Manifest next =
        new Manifest(
            awaitsMerge ? manifest.readVersion() : readVersion,
            manifest.generation(),
            manifest.settings(),
            manifest.sequenceColumns(),
            manifest.treatment(),
            manifest.schema(),
            manifest.truncatedAt(),
            manifest.snapshot(),
            run.files().isEmpty() ? List.of() : List.of(kept),
            state.ages(),
            manifest.orderBy(),
            manifest.tableSchema(),
            manifest.witnesses());
    state.folder().write(id, next);
    return id;
  }

  /** Removes what a commit would have named. */
  public void discard() {
    run.discard();
    state.folder().delete(id);
  }

  /** The rows that count, with each key's in one partition. */
  private Dataset<Row> current() {
    List<StateRuns.Entry> files = StateRuns.filesOf(state.runs(), state.origin());
    Dataset<Row> rows;
    try {
      rows =
          SideFiles.read(
              target, manifest.rowSchema(), files.stream().map(StateRuns.Entry::path).toList());
    } catch (Exception missing) { // Scala does not declare AnalysisException.
      throw state.folder().damaged(Refusals.reason(missing), missing);
    }
    return StateRuns.newest(rows, files, keys).where(functions.not(RowKind.FORGOTTEN.matchesRow()));
  }
}
