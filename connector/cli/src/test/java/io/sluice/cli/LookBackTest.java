package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sluice.cli.output.UsageException;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.RunOptions;
import io.sluice.run.command.PipelineRunner;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

/** History and report, after a failed run, a run of one node, and an update of an unknown cause. */
@Tag("slow")
class LookBackTest {
  private static final String DEFINITION =
      """
      name: p
      nodes:
        - name: east
          source: {data: {id: [1, 2, -3, 400], note: [a, b, <i>east reject, c]}}
          transformer: {nodes: [{expr: "SELECT id, note || '${secret:db/salt}' AS note FROM {df}"}]}
          expectations:
            - {name: positive, expr: id > 0, action: quarantine}
            - {name: small, expr: id < $most, action: drop}
          sinks: [{table_name: orders, shared: {writer_id: e}}]
        - name: west
          source: {data: {id: [-5], note: [west reject]}}
          expectations: [{name: positive, expr: id > 0, action: quarantine}]
          sinks: [{table_name: orders, shared: {writer_id: w}}]
        - name: strict
          source: {data: {note: [private value]}}
          expectations: [{name: short, expr: length(note) < 3, action: fail}]
          sinks: [{table_name: strict}]
        - {name: below, source: {node_name: strict}}
        - {name: unfit, source: {path: unfit.csv, format: csv, schema: id INT}, sinks: [{table_name: unfit}]}
        - {name: vague, source: {path: vague.csv, format: csv, infer_schema: true}}
      """;

  @TempDir static Path folder;
  private static TestPipeline project;
  private static PipelineSpec pipeline;
  private static String first;
  private static String second;

  @BeforeAll
  static void runTwice() {
    project = new TestPipeline(folder.resolve("project"));
    project.write("secrets/db/salt", "hunter2");
    project.write("unfit.csv", "id\nprivate cell\n");
    project.write("vague.csv", "n\n1\n2\nprivate' in 'words\n");
    first = run("100", RunOptions.defaults());
    second = run("1000", RunOptions.defaults().select("east"));
    TestTable log = TestTable.local(pipeline.root().eventLog());
    log.read()
        .where("origin.update_id = '%s'".formatted(second))
        .withColumn(
            "origin", functions.col("origin").withField("update_id", functions.lit("later")))
        .withColumn("timestamp", functions.expr("timestamp + INTERVAL 1 DAY"))
        .withColumn("details", functions.expr("replace(details, '\"run\"', '\"<polish>\"')"))
        .write()
        .format("pipeline")
        .mode("append")
        .save(log.path());
  }

  @Test
  void historyListsUpdatesOfAnyCauseNewestFirst() {
    assertThat(history().lines().skip(2))
        .satisfiesExactly(
            line -> assertThat(line).matches("later .* <polish> +done .*"),
            line ->
                assertThat(line)
                    .matches(second.substring(0, 8) + " .* run +done .* 4 +3 +1 +0 +1 done"),
            line ->
                assertThat(line)
                    .matches(
                        first.substring(0, 8)
                            + " .* run +failed .* 5 +2 +2 +1 +2 failed, 1 skipped, 3 done"));
  }

  @Test
  void historyShowsOneRunsNodesRulesAndErrors() {
    assertThat(history("--run", first.substring(0, 8)))
        .containsPattern("east +done .* 4 +2 +1 +1\\R")
        .containsPattern("below +skipped .* strict failed")
        .containsPattern("east +orders +small +drop +3 +1 +75%")
        .containsPattern("strict +strict +short +fail +- +- +failed the node")
        .containsPattern(
            "pipeline.yaml:\\d+: node 'strict' failed: \\[EXPECTATION_FAILED] .*private value");
  }

  @Test
  void historyFollowsOneNodeAsJson() throws IOException {
    JsonNode runs =
        new ObjectMapper().readTree(history("--node", "west", "--format", "json")).path("runs");

    assertThat(runs).hasSize(1);
    assertThat(runs.at("/0/update_id").asText()).isEqualTo(first);
    assertThat(runs.at("/0/nodes")).hasSize(1);
    assertThat(runs.at("/0/nodes/0/rows_quarantined").asInt()).isOne();
    assertThat(runs.at("/0/nodes/0/expectations/0/expr").asText()).isEqualTo("id > 0");
    assertThat(runs.at("/0/nodes/0/columns").findValuesAsText("name"))
        .containsExactly("id", "note");
  }

  @Test
  void unknownRunOrNodeGetsTheNextCommand() {
    String pipeline = project.folder() + " --secrets " + project.folder().resolve("secrets");
    assertThatThrownBy(() -> history("--run", "zz"))
        .isInstanceOf(UsageException.class)
        .hasMessage("p has no run whose id starts with 'zz'. Next: sluice history %s", pipeline);
    assertThatThrownBy(() -> history("--node", "eats"))
        .hasMessage("p has no node named 'eats'. Next: sluice history %s --node east", pipeline);
    assertThatThrownBy(() -> history("--run", "last", "--node", "west"))
        .hasMessage(
            "Node 'west' was not in run later. Next: sluice run %s --select west", pipeline);
  }

  @Test
  void reportShowsTheLatestRunAndChartsThoseBefore() throws IOException {
    assertThat(report())
        .contains(
            "<title>p: run " + second.substring(0, 8),
            "east: done, 3 rows",
            "west: not selected",
            "shared table, 2 writers",
            "Pass rates, oldest first: 75%, 100%",
            "since this run, by: &lt;polish&gt;")
        .doesNotContain("east reject", "id=\"errors\"");
    assertThat(report("--run", "last", "--limit", "1"))
        .contains("<title>p: run later", "(&lt;polish&gt;)");
  }

  @Test
  void reportHasValuesOfRowsOnRequestOnly() throws IOException {
    assertThat(report("--run", first))
        .contains(
            "strict: failed", "below: skipped", "rule 'short'", "unfit.csv", "--samples shows them")
        .contains("Column 'n' stays text: a value in 'vague.csv'")
        .doesNotContain("east reject", "west reject", "private");
    assertThat(report("--run", first, "--samples", "5"))
        .contains("[positive]", "private value", "private cell", "private' in 'words")
        .containsOnlyOnce("&lt;i&gt;east reject")
        .containsOnlyOnce("west reject")
        .doesNotContain("hunter2");
  }

  private static String run(String most, RunOptions options) {
    project.write("pipeline.yaml", DEFINITION.replace("$most", most));
    HistoryCommand command = new HistoryCommand();
    parse(command, new StringWriter());
    pipeline = command.arguments.load();
    return new PipelineRunner(TestSpark.session(), pipeline).run(options).updateId();
  }

  private static String history(String... options) {
    HistoryCommand command = new HistoryCommand();
    StringWriter out = new StringWriter();
    parse(command, out, options);
    command.show(TestSpark.session(), pipeline);
    return out.toString();
  }

  private static String report(String... options) throws IOException {
    ReportCommand command = new ReportCommand();
    Path file = folder.resolve("new folder/report.html");
    parse(
        command,
        new StringWriter(),
        Stream.concat(Stream.of("--output", file.toString()), Stream.of(options))
            .toArray(String[]::new));
    command.write(TestSpark.session(), pipeline);
    return Files.readString(file);
  }

  /** The commands as a whole would stop the tests' Spark. */
  private static void parse(Object command, StringWriter out, String... options) {
    new CommandLine(command)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setOut(new PrintWriter(out))
        .setErr(new PrintWriter(new StringWriter()))
        .parseArgs(
            Stream.concat(
                    Stream.of(
                        project.folder().toString(),
                        "--secrets",
                        project.folder().resolve("secrets").toString()),
                    Stream.of(options))
                .toArray(String[]::new));
  }
}
