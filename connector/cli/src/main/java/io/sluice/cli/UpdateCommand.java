package io.sluice.cli;

import io.sluice.cli.output.OutputFormat;
import io.sluice.cli.output.Progress;
import io.sluice.cli.output.RunReport;
import io.sluice.cli.output.Screen;
import io.sluice.cli.session.Interrupts;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.report.Texts;
import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import io.sluice.run.command.PipelineRunner;
import java.io.PrintWriter;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** What the commands that write share: they show their progress, end on Ctrl-C, and sum up. */
abstract class UpdateCommand extends PipelineCommand {

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "text (the default), or json: the summary as one object.")
  OutputFormat format = OutputFormat.TEXT;

  abstract RunOptions options(PipelineSpec pipeline);

  abstract RunResult update(PipelineRunner runner, RunOptions options);

  /** As in "Running shop". */
  abstract String verb();

  /** What the user may want to do next. */
  Optional<String> closingLine(RunResult result) {
    return Optional.empty();
  }

  @Override
  public Integer call() {
    PipelineSpec pipeline = arguments.loadToWrite();
    RunOptions options = options(pipeline);
    printNotices(pipeline.notices());
    err().printf("%s %s in %s%n", verb(), pipeline.name(), pipeline.root().folder());
    return withSpark(pipeline, true, session -> update(session, pipeline, options));
  }

  private int update(SparkSession session, PipelineSpec pipeline, RunOptions options) {
    PrintWriter err = err();
    PipelineRunner runner = new PipelineRunner(session, pipeline);
    RunResult result;
    try (Screen screen = Screen.of(err, System.getenv("SLUICE_TERMINAL"))) {
      Interrupts.onFirst(
          () -> {
            screen.line(
                "Stopping. Press Ctrl-C again to quit at once; the next run recovers from"
                    + " either.");
            runner.stop();
          });
      result = update(runner, options.listener(new Progress(screen)));
    }
    new RunReport(pipeline, result, out(), err).print(format);
    closingLine(result).ifPresent(line -> err.printf("%n%s%n", Texts.visible(line)));
    return result.succeeded() ? ExitCode.OK : ExitCode.SOFTWARE;
  }
}
