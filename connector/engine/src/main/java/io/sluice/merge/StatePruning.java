package io.sluice.merge;

import io.sluice.catalyst.Expressions;
import io.sluice.datafile.NewFile;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.format.delta.table.SideFiles;
import io.sluice.merge.row.RowKind;
import io.sluice.merge.row.RowLayout;
import io.sluice.merge.state.Manifest;
import io.sluice.merge.state.MergeState;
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
public record StatePruning(DeltaTarget target, MergeState state, long horizon) {
  /** Empty if nothing in the state is that old. */
  public static Optional<StatePruning> of(DeltaTarget target, MergeState state, Instant before) {
    long horizon = state.ages().lastBefore(before);
    return horizon == 0 || state.runs().isEmpty() || (state.isInDoubt() && !state.isRecorded())
        ? Optional.empty()
        : Optional.of(new StatePruning(target, state, horizon));
  }

  /** How many keys it forgets. */
  public long count() {
    Column isOld = Expressions.column(RowLayout.GENERATION).leq(horizon);
    return current().where(isOld).select(keys()).distinct().count();
  }

  /** Writes the rows that stay. */
  public List<Manifest.Run> write() {
    SideFiles run = new SideFiles(target, state.folder().newRun(), schema(), keys().length, null);
    List<NewFile> files =
        run.plan().write(current().where(Expressions.column(RowLayout.GENERATION).gt(horizon)));
    return files.isEmpty() ? List.of() : List.of(new Manifest.Run(run.folder().getName(), files));
  }

  /** The rows that count, with each key's in one partition. */
  private Dataset<Row> current() {
    List<StateRuns.Entry> files = StateRuns.filesOf(state.runs(), state.origin());
    return StateRuns.newest(StateRuns.read(target, state, files, schema()), files, keys())
        .where(functions.not(RowKind.FORGOTTEN.matchesRow()));
  }

  private StructType schema() {
    return state.manifest().orElseThrow().rowSchema();
  }

  private Column[] keys() {
    StructType schema = schema();
    return Expressions.columns(
        Arrays.copyOf(schema.fieldNames(), schema.fieldIndex(RowLayout.KIND)));
  }
}
