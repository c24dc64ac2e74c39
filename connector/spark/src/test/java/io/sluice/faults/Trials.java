package io.sluice.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.delta.DeltaLog;

/** Runs a scenario's write under one fault after another, each time on a fresh copy of its lake. */
final class Trials {
  private final Scenario scenario;
  private final boolean readsWithSpark;
  private final Path prepared;
  private final List<List<Integer>> before;
  private final Set<List<String>> logsRead = new HashSet<>();
  private final Set<List<String>> endsTried = new HashSet<>();
  private final Set<List<String>> statesRetried = new HashSet<>();
  private int count;

  /**
   * What one write did.
   *
   * @param calls up to the one that failed
   * @param added the files that it left in the lake, without their ids
   */
  record Outcome(
      List<Call> calls, Optional<Call> struck, Optional<Throwable> failure, List<String> added) {
    String ending() {
      return struck.isEmpty()
          ? "not reached"
          : failure
              .map(
                  error ->
                      error instanceof PipelineException own ? own.code().name() : "Spark's error")
              .orElse("no error");
    }
  }

  /**
   * Kernel reads every version in each trial. On request delta-spark reads each unusual log too.
   */
  Trials(Scenario scenario, Path folder, boolean readsWithSpark) throws IOException {
    this.readsWithSpark = readsWithSpark;
    this.scenario = scenario;
    this.prepared = Files.createDirectories(folder.resolve("prepared"));
    TestTable table = scenario.tableIn(prepared);
    scenario.prepare().accept(table);
    this.before = history(table);
    logsRead.add(shapeOf(table.folder().resolve("_delta_log")));
  }

  /**
   * Checks what readers see after the fault. After an error it retries and checks again, unless an
   * earlier trial has retried from files of the same names and sizes.
   */
  Outcome run(Fault fault) throws IOException {
    Path lake = prepared.resolveSibling("trial" + count++);
    FileUtils.copyDirectory(prepared.toFile(), lake.toFile());
    TestTable table = scenario.tableIn(lake);
    Outcome outcome;
    try (Disk disk = Disk.with(lake, fault)) {
      Throwable failure = catchThrowable(() -> scenario.write().accept(table));
      outcome =
          new Outcome(disk.calls(), disk.struck(), Optional.ofNullable(failure), addedTo(lake));
    }
    if (outcome.failure().isEmpty()) {
      checkDone(table, scenario.rows(), outcome.struck().isPresent());
    } else {
      checkAfterFailure(table, outcome);
      if (statesRetried.add(sizesIn(lake))) {
        List<List<Integer>> versions = new ArrayList<>(scenario.rows());
        if (scenario.commitsAgainWhenRepeated() && history(table).equals(versions)) {
          versions.add(versions.get(versions.size() - 1));
        }
        scenario.write().accept(table);
        checkDone(table, versions, true);
      }
    }
    DeltaLog.invalidateCache(FaultyFileSystem.SESSION, new org.apache.hadoop.fs.Path(table.path()));
    FileUtils.deleteDirectory(lake.toFile());
    if (outcome.failure().isPresent() && !isSparksOwn(outcome)) {
      assertThat(outcome.failure().get())
          .isInstanceOf(PipelineException.class)
          .hasMessageContainingAll(lake.toString(), fault.kind().reason());
    }
    return outcome;
  }

  private void checkAfterFailure(TestTable table, Outcome outcome) throws IOException {
    List<List<Integer>> seen = history(table);
    List<Integer> wanted = scenario.rows().get(scenario.rows().size() - 1);
    if (!isSparksOwn(outcome)
        && outcome.failure().orElseThrow() instanceof PipelineException own
        && own.code() != ErrorCode.COMMIT_OUTCOME_UNKNOWN) {
      // The user may repeat such a write without a transaction id.
      assertThat(seen).as("rows after %s", own.getMessage()).isEqualTo(before);
    } else if (scenario.isTable()) {
      assertThat(seen).as("versions after the failure").isIn(before, scenario.rows());
    } else {
      assertThat(seen.get(0))
          .as("files after the failure")
          .doesNotHaveDuplicates()
          .satisfiesAnyOf(
              ids -> assertThat(List.<Integer>copyOf(ids)).containsAll(before.get(0)),
              ids -> assertThat(List.<Integer>copyOf(ids)).containsAll(wanted));
    }
    List<List<Integer>> rejects = scenario.rejects();
    if (!rejects.isEmpty()) {
      assertThat(rejectsOf(table))
          .as("rejects after the failure, which commit first")
          .isIn(rejects, seen.equals(before) ? rejects.subList(0, rejects.size() - 1) : rejects);
    }
    readWithSparkIfNew(table, seen);
  }

  private void checkDone(TestTable table, List<List<Integer>> rows, boolean wasStruck)
      throws IOException {
    List<List<Integer>> last = rows.subList(rows.size() - 1, rows.size());
    assertThat(history(table))
        .as("versions in the end")
        .isEqualTo(scenario.isTable() ? rows : last);
    assertThat(rejectsOf(table)).as("rejects in the end").isEqualTo(scenario.rejects());
    if (!wasStruck) {
      logsRead.add(shapeOf(table.folder().resolve("_delta_log")));
    }
    readWithSparkIfNew(table, rows);
    if (scenario.later().isPresent()
        && endsTried.add(
            shapeOf(table.folder()).stream().filter(name -> !name.equals("part")).toList())) {
      scenario.later().get().accept(table);
      assertThat(history(table).stream().distinct())
          .as("versions after a later write")
          .isEqualTo(rows);
    }
  }

  /** It reads more of a log than Kernel does, but slowly, so it gets each unusual log once. */
  private void readWithSparkIfNew(TestTable table, List<List<Integer>> versions)
      throws IOException {
    if (readsWithSpark
        && scenario.isTable()
        && !versions.isEmpty()
        && logsRead.add(shapeOf(table.folder().resolve("_delta_log")))) {
      assertThat(TestTable.local(table.folder()).ids())
          .as("what delta-spark reads")
          .isEqualTo(versions.get(versions.size() - 1));
    }
  }

  private List<List<Integer>> history(TestTable table) throws IOException {
    return scenario.isTable() ? PlainReader.versions(table) : List.of(PlainReader.files(table));
  }

  /** A retry may commit the same rejects again, in place of the first. */
  private static List<List<Integer>> rejectsOf(TestTable table) throws IOException {
    List<List<Integer>> changes = new ArrayList<>();
    for (List<Integer> version : PlainReader.versions(table.quarantine())) {
      if (changes.isEmpty() || !changes.get(changes.size() - 1).equals(version)) {
        changes.add(version);
      }
    }
    return changes;
  }

  /** Spark reports the failures of a stream's checkpoint in its own words. */
  private static boolean isSparksOwn(Outcome outcome) {
    return !(outcome.failure().orElseThrow() instanceof PipelineException)
        && ExceptionUtils.getThrowableList(outcome.failure().get()).stream()
            .flatMap(cause -> Arrays.stream(cause.getStackTrace()))
            .map(StackTraceElement::getClassName)
            .anyMatch(
                name ->
                    name.matches(
                        "org.apache.spark.*(Checkpoint\\w*Manager|MetadataLog|StreamMetadata).*"));
  }

  /** The names of the files that a reader or a later write may look at. */
  private static List<String> shapeOf(Path folder) {
    return TestTable.local(folder).entries().stream()
        .filter(name -> !name.endsWith(".tmp") && !name.contains("staging"))
        .map(Call::withoutIds)
        .sorted()
        .toList();
  }

  int retries() {
    return statesRetried.size();
  }

  private List<String> addedTo(Path lake) {
    return filesIn(lake)
        .filter(name -> !Files.exists(prepared.resolve(name)))
        .map(Call::withoutIds)
        .toList();
  }

  private static List<String> sizesIn(Path lake) {
    return filesIn(lake)
        .map(name -> Call.withoutIds(name) + " " + lake.resolve(name).toFile().length())
        .sorted()
        .toList();
  }

  private static Stream<String> filesIn(Path lake) {
    return TestTable.local(lake).entries().stream()
        .filter(name -> Files.isRegularFile(lake.resolve(name)));
  }
}
