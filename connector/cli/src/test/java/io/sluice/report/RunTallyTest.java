package io.sluice.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.run.event.EventOrigin;
import io.sluice.run.event.LoggedEvent;
import io.sluice.run.event.LoggedFailure;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Events come a second apart. */
class RunTallyTest {
  private static final String TEN_ROWS =
      """
      , "metrics": {"num_input_rows": 10, "num_output_rows": 7}, "data_quality": {
        "quarantined_records": 2, "dropped_records": 1, "expectations": [
          {"name": "r", "dataset": "t", "action": "drop", "passed_records": 9, "failed_records": 1}]}
      """;

  private long second;
  private final RunTally tally =
      new RunTally(event(null, "create_update", "INFO", "\"cause\": \"run\"", null));

  @Test
  void streamsBatchesAddUp() {
    progress("a", "STARTING", "INFO", "");
    progress("a", "COMPLETED", "INFO", TEN_ROWS);
    progress("a", "RUNNING", "METRICS", TEN_ROWS);
    progress("a", "RUNNING", "METRICS", TEN_ROWS);
    end("CANCELED");

    RunRecord run = tally.finish(Optional.empty(), new EarlierQueries(List.of()));

    assertThat(run.status()).isEqualTo(Status.STOPPED);
    assertThat(run.rows()).contains(new NodeRecord.Rows(30, 21, 6, 3));
    assertThat(run.nodes().get(0).rules())
        .containsExactly(new NodeRecord.Rule("r", "t", "drop", "", 27, 3, false));
    assertThat(run.nodes().get(0).duration()).contains(Duration.ofSeconds(3));
  }

  @Test
  void retriedErrorIsListedOnceAndDoesNotFailItsNode() {
    progress("a", "STARTING", "INFO", "");
    for (int attempt = 0; attempt < 2; attempt++) {
      tally.add(
          event(
              "a",
              "flow_progress",
              "WARN",
              "\"status\": \"FAILED\", \"remedy\": \"Wait.\"",
              new LoggedFailure(
                  "E", "[STORAGE_FAILED] The disk is busy. Wait.", "STORAGE_FAILED")));
      progress("a", "QUEUED", "INFO", "");
    }
    progress("a", "COMPLETED", "INFO", TEN_ROWS);
    end("COMPLETED");

    NodeRecord node = tally.finish(Optional.empty(), new EarlierQueries(List.of())).nodes().get(0);

    assertThat(node.status()).isEqualTo(Status.DONE);
    assertThat(node.errors())
        .containsExactly(
            new RunError("STORAGE_FAILED", "The disk is busy.", "Wait.", Optional.empty(), true));
  }

  @Test
  void runWithoutAnEndIsUnderWayOrKilled() {
    progress("other", "EXCLUDED", "INFO", "");
    progress("next", "QUEUED", "INFO", "");
    progress("a", "STARTING", "INFO", "");

    RunRecord live =
        tally.finish(Optional.of(Instant.ofEpochSecond(60)), new EarlierQueries(List.of()));
    RunRecord dead = tally.finish(Optional.empty(), new EarlierQueries(List.of()));

    assertThat(live.status()).isEqualTo(Status.RUNNING);
    assertThat(live.tally()).isEqualTo("1 running, 1 queued");
    assertThat(live.duration()).hasSeconds(60);
    assertThat(dead.status()).isEqualTo(Status.KILLED);
    assertThat(dead.tally()).isEqualTo("1 killed, 1 not started");
    assertThat(dead.duration()).hasSeconds(3);
  }

  @Test
  void figuresNeverFlatter() {
    assertThat(Figures.passRate(new NodeRecord.Rule("r", "t", "warn", "", 999_999, 1, false)))
        .isEqualTo("99.99%");
    assertThat(Figures.passRate(new NodeRecord.Rule("r", "t", "warn", "", 5, 0, false)))
        .isEqualTo("100%");
    assertThat(Figures.passRate(new NodeRecord.Rule("r", "t", "warn", "", 0, 0, false)))
        .isEqualTo("-");
    assertThat(Figures.duration(Duration.ofMillis(59_960))).isEqualTo("1 min 0 s");
    assertThat(Figures.duration(Duration.ofHours(26))).isEqualTo("26 h 0 min");
  }

  private void progress(String node, String status, String level, String more) {
    tally.add(event(node, "flow_progress", level, "\"status\": \"" + status + "\"" + more, null));
  }

  private void end(String state) {
    tally.add(event(null, "update_progress", "INFO", "\"state\": \"" + state + "\"", null));
  }

  private LoggedEvent event(
      String node, String type, String level, String details, LoggedFailure error) {
    long time = second++;
    return new LoggedEvent(
        "e" + time,
        time + 1,
        new EventOrigin("", "p", "u", node, node, node),
        time * 1_000_000,
        type,
        level,
        "",
        "{\"%s\": {%s}}".formatted(type, details),
        error);
  }
}
