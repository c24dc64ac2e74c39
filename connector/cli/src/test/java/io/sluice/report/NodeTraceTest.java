package io.sluice.report;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.cli.output.HistoryJson;
import io.sluice.cli.output.HistoryText;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import io.sluice.run.command.PipelineRunner;
import io.sluice.testing.CommitTags;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Queries and inputs in history and the report, after a run, an edited run and a replay. */
@Tag("slow")
class NodeTraceTest {
  private static final String NODES =
      """
      - name: raw
        source: {path: in, format: csv, schema: id INT, as_stream: true, reader_kwargs: {maxFilesPerTrigger: 40}}
        expectations:
          - {name: small, expr: id < $most, action: quarantine}
          - {name: positive, expr: id > 0, action: drop}
        sinks: [{table_name: raw}]
      - name: copy
        source: {node_name: raw, as_stream: true, filter: id < $most}
        sinks: [{table_name: copy}]
      - name: view
        source: {node_name: raw}
        transformer: {nodes: [{expr: "$select id + $most AS id\\nFROM {df}"}]}
      - name: twice
        source: {node_name: raw}
        transformer: {nodes: [{expr: "$select id, 'password=hunter2' AS url FROM {df}"}]}
        sinks: [{table_name: one}, {table_name: two, expectations: [{name: odd, expr: id % 2 = 1, action: drop}]}]
      - {name: log, source: {data: {id: [1]}}, sinks: [{table_name: log, mode: append}]}
      - {name: news, source: {node_name: log}, sinks: [{table_name: news, mode: append}]}
      """;

  @TempDir static Path folder;
  private static TestPipeline project;
  private static PipelineSpec pipeline;
  private static History history;
  private static RunRecord first;
  private static RunRecord second;
  private static JsonNode tagsOfQuarantine;
  private static String replay;

  @BeforeAll
  static void runTwiceAndReplay() {
    project = new TestPipeline(folder);
    for (int id = 0; id < 52; id++) {
      project.write("in/%02d.csv".formatted(id), "id\n" + id + "\n");
    }
    String before = succeeded(runner("50", "SELECT").run(RunOptions.defaults()));
    tagsOfQuarantine = CommitTags.last(table("raw").quarantine());
    project.write("in/who=someone/late.csv", "id\n7\n");
    String after = succeeded(runner("51", "select ").run(RunOptions.defaults()));
    replay = succeeded(runner("51", "select ").replay(RunOptions.defaults()));

    history = new History(TestSpark.session(), pipeline);
    first = history.read(List.of(before)).get(0);
    second = history.read(List.of(after)).get(0);
  }

  @Test
  void commitsNameTheirRun() {
    assertThat(tagsOfQuarantine.path("sluice.run").asText()).isEqualTo(first.id());
    assertThat(CommitTags.last(table("copy")).path("sluice.run").asText()).isEqualTo(second.id());
    for (TestTable table : List.of(table("raw"), table("raw").quarantine())) {
      assertThat(CommitTags.last(table).path("sluice.run").asText()).isEqualTo(replay);
    }
  }

  @Test
  void eachWriteOfRowsThatWereComputedOnceHasTheirInputs() {
    assertThat(pipeline.node("twice").writes()).hasSize(2);
    for (String name : List.of("one", "two")) {
      assertThat(CommitTags.last(table(name)).path("sluice.inputs").asText())
          .contains(table("raw").<String>detail("id"), "\"version\":2");
    }
  }

  @Test
  void batchesOfAStreamAddUp() {
    JsonNode raw = HistoryJson.one("p", first, Optional.of("raw")).at("/nodes/0");

    assertThat(raw.path("query_changed").isNull()).isTrue();
    assertThat(raw.path("inputs")).hasSize(1);
    assertThat(raw.at("/inputs/0/files").asInt()).isEqualTo(52);
    assertThat(raw.at("/inputs/0/paths")).hasSize(50);
    assertThat(raw.at("/inputs/0/more_paths").asInt()).isEqualTo(2);
    assertThat(text(first))
        .contains("read: ./in (52 new files)", "and 47 more", "read: raw (up to version 1)");
  }

  @Test
  void historyTellsAnEditFromAnotherSpelling() {
    assertThat(text(second))
        .containsSubsequence(
            "copy: query changed since run " + first.shortId(),
            "filter: id < 51",
            "edit: ",
            "it holds for new rows",
            "read: raw (new in version 2)")
        .contains(
            "view: query changed since run",
            "    select  id + 51 AS id\n    FROM {df}",
            "twice: query the same as in run " + first.shortId(),
            "read: raw (version 2)",
            "read: this run's rows of log (1 file)",
            "    ./in/who=someone/late.csv")
        .doesNotContain("hunter2");
    StringWriter out = new StringWriter();
    new HistoryText(new PrintWriter(out)).list(history.read(history.updates()), "twice");
    assertThat(out.toString()).containsPattern("same +raw \\(version 2\\)");
  }

  @Test
  void reportShowsThemAndCallsDroppedRowsDropped() {
    assertThat(report(first))
        .contains(">2 quarantined<", ">1 dropped<", "52 new files", "and 2 more")
        .doesNotContain(" rejected<", "Rejected");
    assertThat(report(second))
        .contains("changed since run " + first.shortId(), "id &lt; 51", "./in/who=…/late.csv")
        .doesNotContain("someone", "hunter2");
  }

  private static PipelineRunner runner(String most, String select) {
    pipeline = project.withNodes(NODES.replace("$most", most).replace("$select", select));
    return new PipelineRunner(TestSpark.session(), pipeline);
  }

  private static String succeeded(RunResult result) {
    assertThat(result.succeeded()).as("%s", result).isTrue();
    return result.updateId();
  }

  private static TestTable table(String name) {
    return TestTable.local(project.table(name));
  }

  private static String text(RunRecord run) {
    StringWriter out = new StringWriter();
    new HistoryText(new PrintWriter(out)).one(run, Optional.empty());
    return out.toString();
  }

  private static String report(RunRecord run) {
    return Report.of(TestSpark.session(), pipeline, history, run.id(), 5, 0);
  }
}
