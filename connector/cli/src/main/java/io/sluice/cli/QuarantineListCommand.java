package io.sluice.cli;

import io.sluice.cli.output.OutputFormat;
import io.sluice.cli.output.RejectCounts;
import io.sluice.cli.output.Shell;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.report.Texts;
import io.sluice.run.RunOptions;
import io.sluice.run.command.Quarantines;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** {@code sluice quarantine list}. */
@Command(
    name = "list",
    description = "Count the rejected rows by node and rule.",
    footer = {"%nExample:", "  sluice quarantine list shop --select orders"})
final class QuarantineListCommand extends PipelineCommand {

  @Option(
      names = "--select",
      paramLabel = "NODES",
      split = ",",
      description = SelectionArguments.PATTERNS + " Default: all.")
  List<String> selects = new ArrayList<>();

  @Option(names = "--format", paramLabel = "FORMAT", description = "text (the default), or json.")
  OutputFormat format = OutputFormat.TEXT;

  @Override
  public Integer call() {
    PipelineSpec pipeline = arguments.load();
    RunOptions options = SelectionArguments.checked(pipeline, arguments, selects);
    requireRun(pipeline);
    return withSpark(pipeline, true, session -> list(session, pipeline, options));
  }

  private int list(SparkSession session, PipelineSpec pipeline, RunOptions options) {
    List<Quarantines.Count> counts = new Quarantines(session, pipeline).list(options);
    new RejectCounts(counts, false).print(format, out());
    if (Quarantines.hasDeadLetters(pipeline)) {
      err().println("Plumber's dead letters are not counted: query their dlq_table with sql.");
    }
    if (!counts.isEmpty() && format == OutputFormat.TEXT) {
      String node = Shell.quoted(counts.get(0).nodes().get(0));
      String next = arguments.command("quarantine replay") + " --select " + node;
      err().printf("%nOnce a rule is fixed: %s%n", Texts.visible(next));
    }
    return ExitCode.OK;
  }
}
