package io.sluice.cli;

import io.sluice.run.NodeOutcome;
import io.sluice.run.PipelineRunner;
import io.sluice.spec.PipelineSpec;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** {@code sluice run}. */
@Command(name = "run", description = "Run every node, then show what became of its rows.")
final class RunCommand implements Callable<Integer> {
  @Mixin PipelineArguments arguments = new PipelineArguments();
  @Spec CommandSpec command = CommandSpec.create();

  @Override
  public Integer call() {
    PipelineSpec pipeline = arguments.load();
    RunReport report =
        new RunReport(pipeline, command.commandLine().getOut(), command.commandLine().getErr());
    report.begin();
    SparkSession session = EmbeddedSpark.start(pipeline, arguments.sparkSettings());
    try {
      List<NodeOutcome> outcomes = new PipelineRunner(session, pipeline).run(report);
      report.end(outcomes);
      return outcomes.stream().allMatch(NodeOutcome.Done.class::isInstance)
          ? ExitCode.OK
          : ExitCode.SOFTWARE;
    } finally {
      session.stop();
    }
  }
}
