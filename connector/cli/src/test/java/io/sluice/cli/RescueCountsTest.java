package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.cli.output.OutputFormat;
import io.sluice.cli.output.RunReport;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import io.sluice.run.command.PipelineRunner;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

@Tag("slow")
class RescueCountsTest {
  /** The merge leaves the rescued column out, but the node's other write stores it. */
  private static final String NODES =
      """
      - name: feed
        source: {path: in, format: jsonl, schema: 'id INT, seq INT, box STRUCT<w: INT>', reader_kwargs: {rescuedDataColumn: rest}}
        sinks:
          - {table_name: latest, merge_cdc_options: {primary_keys: [id], order_by: seq, exclude_columns: [rest]}}
          - {table_name: raw, expect.known: id IS NOT NULL}
      """;

  @Test
  void theSummaryTheEventLogAndTheReportHaveTheCounts(@TempDir Path folder) throws IOException {
    TestPipeline project = new TestPipeline(folder.resolve("project"));
    project.write(
        "in/a.json",
        """
        {"id": 1, "seq": 1, "box": {"w": 5}}
        {"id": 1, "seq": 2, "box": {"w": "wide"}, "extra": 1}
        {"id": 2,}
        """);
    PipelineSpec pipeline = project.withNodes(NODES);

    RunResult result = new PipelineRunner(TestSpark.session(), pipeline).run(RunOptions.defaults());

    String counts = "\"rescued_values\":{\"box.w\":1,\"extra\":1},\"unparsable_records\":1";
    assertThat(summary(pipeline, result, OutputFormat.TEXT))
        .containsPattern("feed +values rescued from box.w +1")
        .containsPattern("feed +unparsable records +1");
    assertThat(summary(pipeline, result, OutputFormat.JSON)).contains(counts);
    assertThat(result.nodes().get(0).writes()).hasSize(2);
    assertThat(TestTable.local(project.table("latest")).rows()).containsExactly("1 2 {5}");
    assertThat(TestTable.text(TestTable.local(pipeline.root().eventLog()).read().select("details")))
        .filteredOn(details -> details.contains(counts))
        .hasSize(1);

    ReportCommand report = new ReportCommand();
    Path page = folder.resolve("report.html");
    new CommandLine(report)
        .setOut(new PrintWriter(new StringWriter()))
        .parseArgs(project.folder().toString(), "--output", page.toString());
    report.write(TestSpark.session(), pipeline);
    assertThat(Files.readString(page))
        .contains("values rescued from box.w: 1", "1 unparsable record");
  }

  private static String summary(PipelineSpec pipeline, RunResult result, OutputFormat format) {
    StringWriter text = new StringWriter();
    new RunReport(pipeline, result, new PrintWriter(text), new PrintWriter(text, true))
        .print(format);
    return text.toString();
  }
}
