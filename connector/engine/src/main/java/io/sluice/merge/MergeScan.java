package io.sluice.merge;

import io.sluice.catalyst.Expressions;
import io.sluice.datafile.NewFile;
import io.sluice.format.delta.action.LiveFile;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/**
 * What one merge reads: its events, and what the table and the state have for their keys. Files
 * whose statistics or partition values rule those keys out are not opened.
 */
final class MergeScan {
  private static final long BYTES_PER_TASK = 32L << 20;
  private static final long ROWS_WORTH_A_TASK = 50_000;

  private final MergePlan plan;
  private final Dataset<Row> events;
  private final boolean everyKey;
  private final OwnedFiles table;
  private final List<StateRuns.Entry> state;
  private final StateRuns runs;

  MergeScan(
      MergePlan plan, Dataset<Row> events, boolean everyKey, OwnedFiles owned, StateRuns runs) {
    this.plan = plan;
    this.events = events;
    this.everyKey = everyKey;
    this.runs = runs;
    List<StateRuns.Entry> stateFiles = runs.files();
    if (everyKey) {
      this.table = owned;
      this.state = stateFiles;
      return;
    }
    StructType keys = plan.layout().keySchema();
    List<KeyBounds> bounds = new ArrayList<>(owned.bounds());
    stateFiles.forEach(
        entry ->
            bounds.add(
                KeyBounds.of(keys, Optional.of(entry.file().statistics()), Map.of(), "UTC")));
    BitSet reached = KeyBounds.reachedBy(events.select(plan.layout().keyColumns()), bounds);
    int split = owned.files().size();
    this.table = owned.with(reached.get(0, split).stream().mapToObj(owned.files()::get).toList());
    this.state = reached.get(split, bounds.size()).stream().mapToObj(stateFiles::get).toList();
  }

  int openedFiles() {
    return table.files().size();
  }

  /** As {@link MergeTask} takes them. The staged files are those of the events. */
  Dataset<Row> rows(List<NewFile> staged) {
    List<Dataset<Row>> known = new ArrayList<>(table.versions());
    if (!state.isEmpty()) {
      known.add(OwnedFiles.withoutFile(runs.read(state)));
    }
    Column[] keys = plan.layout().keyColumns();
    int tasks = tasks(staged);
    Dataset<Row> own = OwnedFiles.withoutFile(events);
    // Ranges give a first load files that later merges can skip. They cost a sample of the input.
    Dataset<Row> spread =
        known.stream()
            .reduce(Dataset::union)
            .map(rows -> own.union(everyKey ? rows : ofEventKeys(rows)).repartition(tasks, keys))
            .orElseGet(() -> own.repartitionByRange(tasks, keys));
    return spread.sortWithinPartitions(keys);
  }

  private Dataset<Row> ofEventKeys(Dataset<Row> rows) {
    Column[] keys = plan.layout().keyColumns();
    String[] names =
        IntStream.range(0, keys.length).mapToObj(index -> "wanted" + index).toArray(String[]::new);
    BinaryOperator<Column> same =
        plan.spec().allowsNullKeys() ? Column::eqNullSafe : Column::equalTo;
    Column match =
        IntStream.range(0, keys.length)
            .mapToObj(index -> same.apply(keys[index], Expressions.column(names[index])))
            .reduce(Column::and)
            .orElseThrow();
    return rows.join(events.select(keys).toDF(names), match, "left_semi");
  }

  /** By size, since each task writes files of its own and a stream has no adaptive planning. */
  private int tasks(List<NewFile> staged) {
    long bytes =
        staged.stream().mapToLong(NewFile::bytes).sum()
            + (everyKey ? table.files().stream().mapToLong(LiveFile::bytes).sum() : 0);
    long byRows =
        Math.min(
            staged.stream().mapToLong(NewFile::rows).sum() / ROWS_WORTH_A_TASK,
            events.sparkSession().sparkContext().defaultParallelism());
    return (int) Math.max(bytes / BYTES_PER_TASK + 1, byRows);
  }
}
