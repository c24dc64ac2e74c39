package io.sluice.cli;

import io.sluice.cli.output.UsageException;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.report.History;
import io.sluice.run.source.Failures;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.ExitCode;

/** A command that only reads the event log. It leaves the root as it is. */
abstract class EventLogCommand extends PipelineCommand {
  int withEventLog(BiConsumer<SparkSession, PipelineSpec> work) {
    PipelineSpec pipeline = arguments.load();
    requireRun(pipeline);
    return withSpark(
        pipeline,
        false,
        session -> {
          try {
            work.accept(session, pipeline);
            return ExitCode.OK;
          } catch (UsageException misuse) {
            throw misuse;
          } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
            String remedy =
                "Check that the event log %s can be read.".formatted(pipeline.root().eventLog());
            throw Failures.shown(failure, remedy, pipeline);
          }
        });
  }

  /** The update, of any cause, that {@code --run} means by "last" or by the start of an id. */
  String findRun(String given, History history, PipelineSpec pipeline) {
    if (given.equalsIgnoreCase("last")) {
      return history.updates().stream().findFirst().orElseThrow(() -> notRun(pipeline));
    }
    List<String> found =
        history.updates().stream()
            .filter(id -> !given.isEmpty() && id.startsWith(given.toLowerCase(Locale.ROOT)))
            .toList();
    if (found.size() != 1) {
      String runs = found.isEmpty() ? "no run" : found.size() + " runs";
      throw new UsageException(
          "%s has %s whose id starts with '%s'. Next: %s"
              .formatted(pipeline.name(), runs, given, arguments.command("history")));
    }
    return found.get(0);
  }
}
