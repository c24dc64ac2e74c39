package io.sluice.cli;

import io.sluice.cli.output.OutputFormat;
import io.sluice.cli.output.RejectCounts;
import io.sluice.cli.output.Shell;
import io.sluice.cli.session.EmbeddedSpark;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.report.Texts;
import io.sluice.run.RunOptions;
import io.sluice.run.command.Quarantines;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code sluice quarantine list}. */
@Command(
    name = "list",
    description = "Count the rejected rows by node and rule.",
    footer = {"%nExample:", "  sluice quarantine list shop --select orders"})
final class QuarantineListCommand extends PipelineCommand implements Runnable {

  @Option(
      names = "--select",
      paramLabel = "NODES",
      split = ",",
      description = SelectionArguments.PATTERNS + " Default: all.")
  List<String> selects = new ArrayList<>();

  @Option(names = "--format", paramLabel = "FORMAT", description = "text (the default), or json.")
  OutputFormat format = OutputFormat.TEXT;

  @Override
  public void run() {
    PipelineSpec pipeline = arguments.load();
    RunOptions options = SelectionArguments.checked(pipeline, arguments, selects);
    Runs.require(pipeline, arguments);
    SparkSession session = EmbeddedSpark.start(pipeline, arguments.sparkSettings());
    try {
      List<Quarantines.Count> counts = new Quarantines(session, pipeline).list(options);
      new RejectCounts(counts, false).print(format, out());
      if (Quarantines.hasDeadLetters(pipeline)) {
        err().println("Plumber's dead letters are not counted: query their dlq_table with sql.");
      }
      if (!counts.isEmpty() && format == OutputFormat.TEXT) {
        err()
            .printf(
                "%nOnce a rule is fixed: %s --select %s%n",
                Texts.visible(arguments.command("quarantine replay")),
                Texts.visible(Shell.quoted(counts.get(0).nodes().get(0))));
      }
    } finally {
      session.stop();
    }
  }
}
