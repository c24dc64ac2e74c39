package io.sluice.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.faults.Fault.Kind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Fails each file-system call of a write in turn. It runs a sample, which {@code -Dseed=N} changes.
 * {@code -Dfaults=all} runs every trial, and {@code -Dfaults=merge,stream} those of some writes.
 */
@Tag("slow")
class FileSystemFaultsTest {
  private static final long SEED = Long.getLong("seed", 20_261_230);
  private static final String EXHAUSTIVE = System.getProperty("faults", "");
  private static final Map<String, Trials> PREPARED = new HashMap<>();

  @TempDir static Path folder;

  private record Trial(Kind kind, Call call) {}

  static Stream<Scenario> scenarios() {
    return EXHAUSTIVE.isEmpty() || EXHAUSTIVE.equals("all")
        ? Scenario.all().stream()
        : Stream.of(EXHAUSTIVE.split(",", -1)).map(Scenario::named);
  }

  @ParameterizedTest
  @MethodSource("scenarios")
  void noFailedCallLosesDoublesOrHalfCommitsARow(Scenario scenario) throws IOException {
    Trials trials = trialsOf(scenario.name());
    Trials.Outcome undisturbed = trials.run(Fault.NONE);
    assertThat(undisturbed.failure()).isEmpty();
    List<Trial> chosen =
        new ArrayList<>(
            undisturbed.calls().stream().flatMap(FileSystemFaultsTest::trialsAt).toList());
    if (EXHAUSTIVE.isEmpty()) {
      Collections.shuffle(chosen, new Random(SEED));
      chosen = chosen.subList(0, scenario.samples());
    }

    List<String> problems = new ArrayList<>();
    Map<String, Integer> endings = new TreeMap<>();
    for (Trial trial : chosen) {
      try {
        endings.merge(
            trials.run(new Fault(trial.kind(), trial.call()::equals)).ending(), 1, Integer::sum);
      } catch (AssertionError | IOException | RuntimeException problem) {
        String summary = problem.toString().replaceAll("\\s+at .*", "").replaceAll("\\s+", " ");
        problems.add("%s at %s: %s".formatted(trial.kind(), trial.call(), summary));
      }
    }

    System.out.printf(
        "%s: %d calls, %d trials, %d retries, %s%n",
        scenario, undisturbed.calls().size(), chosen.size(), trials.retries(), endings);
    assertThat(problems).as("seed %d", SEED).isEmpty();
    assertThat(endings).doesNotContainKey("not reached");
  }

  /** Each trial also checks that the error names the place and gives the system's reason. */
  @ParameterizedTest
  @CsvSource({
    "append, FULL, WRITE orders/part, STORAGE_FAILED",
    "append, FULL, WRITE orders/_delta_log, COMMIT_FAILED",
    "append, READ_ONLY, CREATE orders/part, STORAGE_FAILED",
    "append-delta-spark, FULL, WRITE orders/_delta_log, COMMIT_FAILED",
    "refresh, FULL, WRITE orders_quarantine/_delta_log, COMMIT_FAILED",
    "merge, FULL, WRITE orders/_sluice_cdc/state, STORAGE_FAILED",
    "stream, FULL, WRITE orders/part, STORAGE_FAILED",
    "stream, READ_ONLY, CREATE orders/part, STORAGE_FAILED",
    "files, FULL, WRITE orders/_sluice/staging, STORAGE_FAILED"
  })
  void aFullOrReadOnlyDiskGivesAClearErrorAndKeepsNoData(
      String scenario, Kind kind, String call, ErrorCode code) throws IOException {
    Trials.Outcome outcome = trialsOf(scenario).run(kind.at(call));

    assertThat(outcome.ending()).isEqualTo(code.name());
    assertThat(outcome.failure().orElseThrow()).message().containsPattern("free space|write again");
    assertThat(outcome.added()).allMatch(name -> name.startsWith("checkpoint/"));
  }

  @ParameterizedTest
  @CsvSource({
    // An error after the commit would make the user add the rows again.
    "append, FULL, WRITE orders/_delta_log/.1.crc, no error",
    "append, READ_ONLY, CREATE orders/_delta_log, COMMIT_FAILED",
    "append-remote, AFTER, RENAME orders/_delta_log/1.json, no error",
    "append-remote, CRASH, WRITE orders/_delta_log/.1.crc, no error",
    "stream, CRASH, WRITE checkpoint/[.]*sluice-sinks, STORAGE_FAILED",
    "stream, CRASH, CREATE orders/_delta_log, COMMIT_OUTCOME_UNKNOWN",
    "checkpoint, FULL, WRITE orders/_delta_log/.4.checkpoint, no error"
  })
  @Tag("quick")
  void theAnswerIsTrueAroundACommit(String scenario, Kind kind, String call, String ending)
      throws IOException {
    assertThat(trialsOf(scenario).run(kind.at(call)).ending()).isEqualTo(ending);
  }

  /** The trial goes on to start the stream again, which Spark refuses beside such a draft. */
  @Test
  void aStreamThatDiedWhileItPlannedItsFirstBatchStartsAgain() throws IOException {
    Trials.Outcome outcome =
        new Trials(Scenario.named("stream-start"), folder.resolve("draft"), false)
            .run(Kind.CRASH.at("WRITE checkpoint/offsets/.0"));

    assertThat(outcome.failure()).isPresent();
    assertThat(outcome.added()).contains("checkpoint/offsets/.0.*.tmp");
  }

  @Test
  void aCheckpointThatCouldNotReadTheLogIsNotPublished() throws IOException {
    AtomicBoolean hasBegun = new AtomicBoolean();
    Predicate<Call> firstReadForIt =
        call -> {
          hasBegun.compareAndSet(false, call.file().contains("4.checkpoint"));
          return hasBegun.get() && call.verb() == Call.Verb.OPEN;
        };

    Trials.Outcome outcome = trialsOf("checkpoint").run(new Fault(Kind.BEFORE, firstReadForIt));

    assertThat(outcome.ending()).isEqualTo("no error");
    assertThat(outcome.added())
        .contains("orders/_delta_log/4.json")
        .noneMatch(name -> name.contains("checkpoint"));
  }

  private static Trials trialsOf(String scenario) throws IOException {
    Trials trials = PREPARED.get(scenario);
    if (trials == null) {
      trials =
          new Trials(Scenario.named(scenario), folder.resolve(scenario), !EXHAUSTIVE.isEmpty());
      PREPARED.put(scenario, trials);
    }
    return trials;
  }

  /**
   * A call that changes nothing has no effect to come after, and a crash at it leaves what a crash
   * at the next change does.
   */
  private static Stream<Trial> trialsAt(Call call) {
    return Stream.of(Kind.BEFORE, Kind.AFTER, Kind.CRASH, Kind.FULL)
        .filter(kind -> kind == Kind.BEFORE || call.verb().changesFiles())
        .filter(kind -> kind != Kind.FULL || call.verb() == Call.Verb.WRITE)
        .map(kind -> new Trial(kind, call));
  }
}
