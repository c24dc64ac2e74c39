package io.sluice.history;

import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.withSetting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.ExpectationResult;
import io.sluice.api.WriteResult;
import io.sluice.error.PipelineException;
import io.sluice.history.Step.Write;
import io.sluice.history.TableModel.Counts;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Random writes by several writers, mixed with plain Delta's commands, against {@link TableModel}.
 *
 * <p>Takes -Dmodel.steps=N, and -Dmodel.readEvery=N, the steps between two comparisons of all rows.
 */
final class RandomHistory {
  private static final int STEPS = Integer.getInteger("model.steps", 26);
  private static final int READ_EVERY = Integer.getInteger("model.readEvery", 6);
  private static final int CHECKPOINT_INTERVAL = 5;

  private final Map<String, Integer> tally = new TreeMap<>();
  private final StringBuilder taken = new StringBuilder();
  private final long seed;
  private final Path lake;
  private final Setup setup;
  private final TableModel model;
  private final RandomSteps steps;

  /** The versions that time travel and RESTORE must reach. */
  private final NavigableMap<Long, TableModel.Version> past = new TreeMap<>();

  private TestTable table;
  private int clones;

  RandomHistory(long seed, Path lake) {
    this.seed = seed;
    this.lake = lake;
    this.setup = Setup.number(seed);
    this.model = new TableModel(setup);
    this.steps = new RandomSteps(seed, setup, model);
    this.table = TestTable.local(lake.resolve("orders"));
  }

  void run() {
    Instant start = Instant.now();
    withSettings(List.copyOf(setup.settings().entrySet()), this::takeAllSteps);
    System.out.printf(
        "seed %d, %s, %d steps in %d s: %s%n",
        seed, setup, STEPS, Duration.between(start, Instant.now()).toSeconds(), tally);
  }

  private static void withSettings(List<Map.Entry<String, String>> settings, Runnable body) {
    if (settings.isEmpty()) {
      body.run();
      return;
    }
    withSetting(
        settings.get(0).getKey(),
        settings.get(0).getValue(),
        () -> withSettings(settings.subList(1, settings.size()), body));
  }

  private void takeAllSteps() {
    try {
      for (int number = 1; number <= STEPS; number++) {
        boolean existed = model.exists();
        take(steps.next());
        if (!existed && model.exists()) {
          take(
              new Step.Upkeep(
                  "ALTER TABLE $t SET TBLPROPERTIES ('delta.checkpointInterval' = '%d'%s)"
                      .formatted(
                          CHECKPOINT_INTERVAL,
                          setup.tracksRows() ? ", 'delta.enableRowTracking' = 'true'" : ""),
                  false,
                  true));
        }
        if (number % READ_EVERY == 0 && number < STEPS) {
          compareRows();
        }
      }
      compareCheckpoint();
      compareRows();
    } catch (AssertionError | Exception failure) {
      throw new AssertionError(
          "-Dseed=%d, %s: %s%nafter the steps%s".formatted(seed, setup, failure, taken), failure);
    }
  }

  private void take(Step step) throws Exception {
    if (step instanceof Step.Clone) {
      compareCheckpoint();
    }
    taken.append("%n%s".formatted(step));
    if (step instanceof Write write) {
      write(write);
    } else if (step instanceof Step.Together together) {
      writeTogether(together);
    } else {
      count(step.getClass().getSimpleName(), 1);
      runCommand(step);
    }
    if (model.exists()) {
      past.put(table.commits() - 1, model.version());
    }
  }

  private void runCommand(Step step) throws IOException {
    if (step instanceof Step.Delete delete) {
      table.sql("DELETE FROM $t WHERE id % 4 = " + delete.remainder());
      model.delete(id -> id % 4 == delete.remainder());
    } else if (step instanceof Step.AddColumn column) {
      table.sql("ALTER TABLE $t ADD COLUMN extra%d INT".formatted(column.number()));
      model.addColumn();
    } else if (step instanceof Step.Constrain constraint) {
      table.sql(
          constraint
              .forbidden()
              .map(qty -> "ALTER TABLE $t ADD CONSTRAINT allowed CHECK (qty <> " + qty + ")")
              .orElse("ALTER TABLE $t DROP CONSTRAINT allowed"));
      model.constrain(constraint.forbidden());
    } else if (step instanceof Step.Upkeep upkeep) {
      TestTable kept = upkeep.onQuarantine() ? table.quarantine() : table;
      if (kept.commits() > 0) {
        kept.sql(upkeep.sql());
      }
      if (upkeep.endsRestores()) {
        past.clear();
      }
    } else if (step instanceof Step.Restore restore) {
      List<Long> earlier = List.copyOf(past.headMap(table.commits() - 1).keySet());
      if (!earlier.isEmpty()) {
        long version = earlier.get(restore.choice() % earlier.size());
        taken.append(" to version ").append(version);
        table.sql("RESTORE $t TO VERSION AS OF " + version);
        model.restore(past.get(version));
        count("restored", 1);
      }
    } else if (step instanceof Step.Clone) {
      TestTable source = table;
      table = TestTable.local(lake.resolve("clone" + ++clones));
      table.sql("CREATE TABLE $t SHALLOW CLONE delta.`%s`".formatted(source.path()));
      model.cloned();
      past.clear();
    } else {
      vacuumAgedFiles();
    }
  }

  /** Every removal is recent, so only a lost tombstone lets VACUUM delete a file of the log's. */
  private void vacuumAgedFiles() throws IOException {
    FileTime old = FileTime.from(Instant.now().minus(Duration.ofDays(8)));
    List<String> aged =
        table.entries().stream().filter(name -> !name.startsWith("_delta_log")).toList();
    for (String name : aged) {
      Files.setLastModifiedTime(table.folder().resolve(name), old);
    }

    table.sql("VACUUM $t");

    StringBuilder log = new StringBuilder();
    for (long version = 0; version < table.commits(); version++) {
      log.append(
          Files.readString(table.folder().resolve("_delta_log/%020d.json".formatted(version))));
    }
    assertThat(aged)
        .filteredOn(name -> name.endsWith(".parquet") && !name.startsWith("_change_data"))
        .filteredOn(name -> !Files.exists(table.folder().resolve(name)))
        .as("files that VACUUM deleted")
        .noneMatch(name -> log.indexOf(Path.of(name).getFileName().toString()) >= 0);
    TableModel earliest = new TableModel(setup);
    earliest.restore(past.firstEntry().getValue());
    compare(
        table.sql("SELECT * FROM $t VERSION AS OF " + past.firstKey()),
        earliest.rows(),
        "version " + past.firstKey());
  }

  /** Appends until Sluice writes a checkpoint, so that one covers all that has happened. */
  private void compareCheckpoint() throws Exception {
    if (model.forbidden().isPresent()) {
      take(new Step.Constrain(Optional.empty())); // Such a table's commits are delta-spark's.
    }
    CheckpointComparison comparison = new CheckpointComparison(table, lake);
    if (steps.allowsKernel()) {
      // The first append may add columns, which is a commit of delta-spark's.
      for (int appends = 0;
          comparison.lastOfSluice().orElse(-1L) < table.commits() - 1;
          appends++) {
        assertThat(appends)
            .as("appends without a checkpoint")
            .isLessThanOrEqualTo(2 * CHECKPOINT_INTERVAL);
        take(steps.smallAppend());
      }
    }
    Optional<Long> version = comparison.lastOfSluice();
    if (version.isPresent()) {
      for (String action : comparison.assertSameState(version.get())) {
        count("checkpointed " + action.split("\"", -1)[1], 1);
      }
    }
  }

  private void write(Write write) {
    long commits = table.commits();
    long quarantineCommits = table.quarantine().commits();
    TableModel.Outcome expected = model.write(write);

    send(write, expected);

    if (expected instanceof Counts) {
      assertThat(table.commits() - commits).as("commits of one write").isLessThanOrEqualTo(1);
    } else {
      assertThat(table.commits()).as("commits").isEqualTo(commits);
      assertThat(table.quarantine().commits())
          .as("quarantine's commits")
          .isEqualTo(quarantineCommits);
    }
  }

  /** The writes are independent, so each must succeed, and any order gives the model's table. */
  private void writeTogether(Step.Together together) throws Exception {
    CyclicBarrier start = new CyclicBarrier(together.writes().size() + 1);
    List<Runnable> writers = new ArrayList<>();
    for (Write write : together.writes()) {
      TableModel.Outcome expected = model.write(write);
      writers.add(() -> send(write, expected));
    }
    assertThat(model.write(together.plain())).isInstanceOf(Counts.class);
    writers.add(() -> new Writes(setup, table).sendPlain(together.plain()));

    List<Callable<Boolean>> tasks = new ArrayList<>();
    for (Runnable writer : writers) {
      tasks.add(
          () -> {
            start.await();
            writer.run();
            return true;
          });
    }
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      for (Future<Boolean> result : threads.invokeAll(tasks)) {
        result.get();
      }
    } finally {
      threads.shutdown();
    }
    count("concurrent writes", writers.size());
  }

  private void send(Write write, TableModel.Outcome expected) {
    Writes writes = new Writes(setup, table);
    if (expected instanceof Counts counts) {
      WriteResult result = writes.send(write);
      assertThat(countsOf(result)).isEqualTo(counts);
      if (write.kind().merges()) {
        long events = result.merge().orElseThrow().counts().values().stream().reduce(0L, Long::sum);
        assertThat(events).as("events in %s", result.merge()).isEqualTo(counts.written());
      }
      count("by " + result.committer(), 1);
      count("input rows", write.items().size());
    } else if (expected instanceof TableModel.Refused refused) {
      assertThatThrownBy(() -> writes.send(write))
          .isInstanceOfSatisfying(
              PipelineException.class,
              failure -> assertThat(failure.code()).as("%s", failure).isEqualTo(refused.code()));
      count("refused", 1);
    } else {
      assertThat(writes.send(write)).isEqualTo(WriteResult.NOTHING);
      count("replays", 1);
    }
  }

  private static Counts countsOf(WriteResult result) {
    return new Counts(
        result.rowsIn(),
        result.rowsWritten(),
        result.rowsQuarantined(),
        result.rowsDropped(),
        result.expectations().stream()
            .sorted(Comparator.comparing(ExpectationResult::name))
            .toList());
  }

  private void compareRows() {
    if (model.exists()) {
      compare(table.read(), model.rows(), table.path());
      // A clone's quarantine begins with its first write.
      boolean hasQuarantine = clones == 0 || table.quarantine().commits() > 0;
      compare(
          hasQuarantine ? table.quarantine().read() : session().emptyDataFrame(),
          model.rejects(),
          "the quarantine");
    }
  }

  /** Reports only the difference, since the tables grow long. */
  private void compare(Dataset<Row> actual, List<Map<String, Object>> expected, String name) {
    List<Map<String, Object>> missing = new ArrayList<>(expected);
    List<Map<String, Object>> unexpected = new ArrayList<>();
    for (Row row : actual.drop("_quarantined_at").collectAsList()) {
      Map<String, Object> columns = columnsOf(row);
      if (!missing.remove(columns)) {
        unexpected.add(columns);
      }
    }
    assertThat(missing.size() + unexpected.size())
        .withFailMessage("%s lacks %s and should not have %s", name, missing, unexpected)
        .isZero();
    count("rows compared", expected.size());
  }

  private static Map<String, Object> columnsOf(Row row) {
    Map<String, Object> columns = new TreeMap<>();
    for (int index = 0; index < row.size(); index++) {
      if (!row.isNullAt(index)) {
        boolean isList = row.get(index) instanceof scala.collection.Seq;
        columns.put(row.schema().fieldNames()[index], isList ? row.getList(index) : row.get(index));
      }
    }
    return columns;
  }

  private synchronized void count(String what, int howMany) {
    tally.merge(what, howMany, Integer::sum);
  }
}
