package io.sluice.cli.output;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.api.ExpectationResult;
import io.sluice.api.WriteResult;
import io.sluice.run.NodeOutcome;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ProgressTest {
  private final StringWriter err = new StringWriter();

  @Test
  void withoutATerminalEachEventIsAPlainLine() {
    assertThat(show(null))
        .isEqualTo(
            """
                  a\\u001b[2J: running
                  b: running (full refresh)
            [1/2] a\\u001b[2J: done in 1.5 s
                  few (drop): 1,000 of 1,002 rows failed
            """);
  }

  @Test
  void terminalShowsTheNodesAtWorkAndEndsWithTheLastingLinesAlone() {
    String shown = show("24 30");

    assertThat(shown)
        .contains("[============            ] 1 \033")
        .containsPattern("b  \\d+ s  7 rows")
        .doesNotContain("\033[2J")
        .endsWith("A\033[J");
  }

  private String show(String terminal) {
    try (Screen screen = Screen.of(new PrintWriter(err), terminal)) {
      Progress progress = new Progress(screen);
      progress.planned(List.of("a\033[2J", "b"));
      progress.started("a\033[2J", Optional.empty());
      progress.started("b", Optional.of("full refresh"));
      progress.progressed("b", new WriteResult(7, 7, 0, 0, "kernel", List.of()));
      progress.finished(
          new NodeOutcome.Done(
              "a\033[2J",
              List.of(
                  new WriteResult(
                      1002,
                      2,
                      0,
                      1000,
                      "kernel",
                      List.of(new ExpectationResult("few", "drop", 2, 1000)))),
              Duration.ofMillis(1500)));
    }
    return err.toString();
  }
}
