package io.sluice.cli;

import io.sluice.cli.output.OutputFile;
import io.sluice.cli.output.UsageException;
import io.sluice.error.Refusals;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.report.History;
import io.sluice.report.Report;
import io.sluice.report.Texts;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code sluice report}. */
@Command(
    name = "report",
    description =
        "Write a run's lineage, counts, rules and errors as one HTML file that works offline.",
    footer = {"%nExample:", "  sluice report shop --output shop.html --samples 10"})
final class ReportCommand extends EventLogCommand {
  private static final int MOST_SAMPLES = 1000;

  @Option(
      names = "--output",
      required = true,
      paramLabel = "FILE",
      description = "The file to write.")
  Path output = Path.of("");

  @Option(
      names = "--samples",
      paramLabel = "N",
      description =
          "Show each node's N newest quarantined rows, and the values that errors quote. Default:"
              + " 0, which shows neither.")
  int samples;

  @Option(
      names = "--run",
      paramLabel = "ID",
      description =
          "Show this run, reset or replay: last, or the start of its id. Default: the latest run.")
  @Nullable String run;

  @Option(
      names = "--limit",
      paramLabel = "N",
      description = "How many runs the charts cover. Default: 30.")
  int limit = 30;

  @Override
  public Integer call() {
    if (samples < 0 || samples > MOST_SAMPLES) {
      throw new UsageException("--samples takes a number from 0 to %d.".formatted(MOST_SAMPLES));
    }
    if (limit < 1) {
      throw new UsageException("--limit takes a number from 1 up.");
    }
    new OutputFile(output).check("--output", "HTML", "report.html", this::isHtml);
    return withEventLog(this::write);
  }

  void write(SparkSession session, PipelineSpec pipeline) {
    History history = new History(session, pipeline);
    String id =
        run == null
            ? history.runs().stream().findFirst().orElseThrow(() -> notRun(pipeline))
            : findRun(run, history, pipeline);
    try {
      new OutputFile(output).save(Report.of(session, pipeline, history, id, limit, samples));
    } catch (IOException refused) {
      throw Refusals.ofFile("write to", output, refused, "Choose another --output.");
    }
    err().println(Texts.visible("Wrote " + output.toAbsolutePath().normalize()));
  }

  private boolean isHtml(String start) {
    return start.regionMatches(true, 0, Report.DOCTYPE, 0, Report.DOCTYPE.length())
        || output.toString().matches("(?is).*\\.html?");
  }
}
