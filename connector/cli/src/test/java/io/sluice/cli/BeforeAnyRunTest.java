package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.cli.output.UsageException;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

/** What the commands say about a pipeline that has not run. */
class BeforeAnyRunTest {
  @TempDir Path folder;

  @BeforeEach
  void define() {
    new TestPipeline(folder)
        .withNodes(
            """
            - {name: a, source: {table_name: s}, sinks: [{table_name: t}]}
            - {name: other, source: {table_name: t}}
            """);
  }

  @AfterEach
  void nothingWasWritten() {
    assertThat(folder.toFile().list()).containsExactly("pipeline.yaml");
  }

  @Test
  void missingRootGetsOneLineAndTheNextCommand() {
    Path root = folder.resolve("my root");

    assertThat(execute(2, "history"))
        .isEqualTo(
            "p has not run in %s yet. Next: sluice run %s%n", folder.resolve(".sluice"), folder);
    assertThat(
            execute(
                2,
                "report",
                "--root",
                root.toString(),
                "--output",
                folder.resolve("r.html").toString()))
        .isEqualTo(
            "p has not run in %s yet. Next: sluice run %s --root '%s'%n", root, folder, root);
  }

  @ParameterizedTest
  @ValueSource(strings = {"quarantine list", "quarantine replay", "maintain"})
  void repairsNeedARun(String command) {
    assertThat(execute(2, command, "--select", "a"))
        .isEqualTo(
            "p has not run in %s yet. Next: sluice run %s%n", folder.resolve(".sluice"), folder);
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "t", "pipeline.t", "other", "event_log"})
  void queryOfWhatARunWritesNeedsARun(String name) {
    assertThatThrownBy(() -> sql("SELECT * FROM " + name))
        .isInstanceOf(UsageException.class)
        .hasMessage(
            "p has not run in %s yet. Next: sluice run %s", folder.resolve(".sluice"), folder);
  }

  @Test
  void otherQueriesNeedNoRun() {
    assertThat(sql("SELECT 7 AS id").lines()).containsExactly("id", "--", " 7");
    assertThatThrownBy(() -> sql("SELECT nope")).hasMessageContaining("UNRESOLVED_COLUMN");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "validate",
        "plan",
        "run",
        "reset",
        "quarantine list",
        "quarantine replay",
        "maintain"
      })
  void unknownNodeGetsOneLineAndTheNextCommand(String command) {
    assertThat(execute(2, command, "--select", "oth\ner"))
        .isEqualTo(
            "--select: The pipeline has no node, task or tag named 'oth\\n"
                + "er'. Did you mean 'other'? Next: sluice plan %s%n",
            folder);
  }

  @Test
  void reportReplacesNothingButHtml() {
    assertThat(execute(2, "report", "--output", folder.resolve("pipeline.yaml").toString()))
        .contains("is not HTML");
    assertThat(execute(2, "report", "--output", folder.toString())).contains("is a folder");
  }

  @Test
  void optionsThatCannotApplyAreRefused() {
    assertThat(execute(2, "report", "--output", "r.html", "--samples", "-1")).contains("0 to 1000");
    assertThat(execute(2, "history", "--limit", "0")).contains("from 1 up");
    assertThat(execute(2, "history", "--limit", "3", "--run", "last"))
        .contains("Leave it or --run out");
    assertThat(execute(2, "plan", "--format", "dot", "--refresh", "full"))
        .contains("does not show refreshes");
  }

  @Test
  void planExportsTheSelectedLineage() {
    assertThat(execute(0, "plan", "--format", "mermaid", "--select", "a"))
        .isEqualToNormalizingNewlines(
            """
            flowchart LR
              v1[/"s<br>source"/]
              v2("a<br>batch")
              v3[("t<br>table")]
              v1 --> v2
              v2 -->|"overwrite"| v3
            """);
    assertThat(execute(0, "plan", "--format", "dot"))
        .startsWith("digraph \"p\" {")
        .contains("v3 -> v4");
    assertThat(execute(2, "plan", "--format", "dot", "--select", "otter"))
        .hasLineCount(1)
        .contains("'otter'", "Did you mean 'other'?", "Next: sluice plan " + folder);
  }

  /** The command as a whole would stop the tests' Spark. */
  private String sql(String query) {
    SqlCommand command = new SqlCommand();
    StringWriter printed = new StringWriter();
    new CommandLine(command).setOut(new PrintWriter(printed)).parseArgs(folder.toString(), query);
    command.query(TestSpark.session(), command.arguments.load());
    return printed.toString();
  }

  /** Gives all that the command printed. */
  private String execute(int exitCode, String command, String... options) {
    StringWriter printed = new StringWriter();
    String[] arguments =
        Stream.of(command.split(" "), new String[] {folder.toString()}, options)
            .flatMap(Stream::of)
            .toArray(String[]::new);
    assertThat(Main.execute(arguments, new PrintWriter(printed), new PrintWriter(printed)))
        .as("%s", printed)
        .isEqualTo(exitCode);
    return printed.toString();
  }
}
