package io.sluice.merge;

import io.sluice.catalyst.Expressions;
import io.sluice.datafile.NewFile;
import io.sluice.error.Refusals;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.format.delta.table.SideFiles;
import io.sluice.merge.row.RowKind;
import io.sluice.merge.row.RowLayout;
import io.sluice.merge.state.Manifest;
import io.sluice.merge.state.MergeState;
import io.sluice.merge.state.StateColumns;
import io.sluice.merge.state.StateFolder;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;

/** The state's files during one merge: those that it starts from, and those that it adds. */
final class StateRuns {
  private static final int MOST_RUNS = 8;
  private static final long BYTES_PER_FILE = 32L << 20;

  private final MergePlan plan;
  private final MergeState state;
  private final List<Manifest.Run> runs;
  private final List<SideFiles> added = new ArrayList<>();

  /** One file of a run. */
  record Entry(Path path, NewFile file) {}

  StateRuns(MergePlan plan, MergeState state) {
    this.plan = plan;
    this.state = state;
    this.runs = new ArrayList<>(state.runs());
  }

  List<Manifest.Run> runs() {
    return List.copyOf(runs);
  }

  List<Entry> files() {
    return filesOf(runs, state.folder());
  }

  Dataset<Row> read(List<Entry> files) {
    return read(plan.table().target(), state, files, plan.layout().schema());
  }

  static Dataset<Row> read(
      DeltaTarget target, MergeState state, List<Entry> files, StructType schema) {
    try {
      return SideFiles.read(target, schema, files.stream().map(Entry::path).toList());
    } catch (Exception missing) { // Scala does not declare AnalysisException.
      // Storage that fails for a moment is no reason to advise a rebuild.
      throw Refusals.storageCause(missing).isPresent()
          ? state.refusals().ofStorage(missing)
          : state.folder().damaged(Refusals.reason(missing), missing);
    }
  }

  SideFiles newRun() {
    RowLayout layout = plan.layout();
    Path folder = state.folder().newRun();
    SideFiles run =
        new SideFiles(plan.table().target(), folder, layout.schema(), layout.keys().size(), null);
    added.add(run);
    return run;
  }

  void add(SideFiles run, List<NewFile> files) {
    if (!files.isEmpty()) {
      runs.add(new Manifest.Run(run.folder().getName(), files));
    }
  }

  /**
   * Merges the newest runs once there are many, as far back as runs of like size reach, so that a
   * row is rewritten only a logarithmic number of times. A prune or a change of columns rewrites
   * them all. So does the first merge after a RESTORE or CLONE, to depend on no file that a sweep
   * may delete.
   */
  void compactIfDue() {
    if (runs.isEmpty()) {
      return;
    }
    StructType stored = state.manifest().orElseThrow().rowSchema();
    StateColumns columns = state.columns().orElseThrow();
    int first = 0;
    if (plan.pruneBefore().isEmpty()
        && state.isRecorded()
        && stored.equals(plan.layout().schema())
        && stored.equals(columns.rowSchema())) {
      if (runs.size() < MOST_RUNS) {
        return;
      }
      first = runs.size() - 2;
      long rows = runs.get(first).rows() + runs.get(first + 1).rows();
      while (first > 0 && runs.get(first - 1).rows() <= 2 * rows) {
        rows += runs.get(--first).rows();
      }
    }
    List<Manifest.Run> merged = runs.subList(first, runs.size());
    List<Entry> files = filesOf(merged, state.origin());
    merged.clear();
    SideFiles run = newRun();
    Dataset<Row> rows = columns.rename(read(plan.table().target(), state, files, stored));
    add(run, run.plan().write(compacted(rows, files, first == 0)));
  }

  void discard() {
    added.forEach(SideFiles::discard);
  }

  private Dataset<Row> compacted(Dataset<Row> stored, List<Entry> files, boolean isEverything) {
    Column[] keys = plan.layout().keyColumns();
    Dataset<Row> rows = newest(plan.adapt(stored), files, keys);
    if (isEverything) {
      rows = rows.where(functions.not(RowKind.FORGOTTEN.matchesRow()));
    }
    Optional<Object> horizon = plan.pruneBefore();
    if (horizon.isEmpty()) {
      return rows;
    }
    Column last = functions.max(RowLayout.SEQUENCE).over(Window.partitionBy(keys));
    return where(rows, last.geq(Expressions.literal(horizon.get(), plan.layout().sequenceType())));
  }

  /** Of some files' rows, those of each key's highest generation, in one partition. */
  static Dataset<Row> newest(Dataset<Row> rows, List<Entry> files, Column[] keys) {
    Column generation = Expressions.column(RowLayout.GENERATION);
    long bytes = files.stream().mapToLong(entry -> entry.file().bytes()).sum();
    return where(
        rows.repartitionByRange((int) (bytes / BYTES_PER_FILE) + 1, keys),
        generation.equalTo(functions.max(generation).over(Window.partitionBy(keys))));
  }

  /** Spark takes no window in a filter. */
  private static Dataset<Row> where(Dataset<Row> rows, Column condition) {
    return rows.withColumn("kept", condition).where("kept").drop("kept");
  }

  static List<Entry> filesOf(List<Manifest.Run> some, StateFolder folder) {
    return some.stream()
        .flatMap(run -> run.files().stream().map(file -> new Entry(folder.pathOf(run, file), file)))
        .toList();
  }
}
