package io.sluice.cli;

import io.sluice.cli.output.RejectCounts;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import io.sluice.run.command.PipelineRunner;
import io.sluice.run.command.Quarantines;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** {@code sluice quarantine replay}. */
@Command(
    name = "replay",
    description =
        "Check rejected rows against today's rules. Those that pass move to the node's sinks.",
    footer = {"%nExample:", "  sluice quarantine replay shop --select orders --dry-run"})
final class ReplayCommand extends UpdateCommand {
  @Option(
      names = "--select",
      paramLabel = "NODES",
      split = ",",
      required = true,
      description = SelectionArguments.PATTERNS)
  List<String> selects = new ArrayList<>();

  @Option(names = "--dry-run", description = "Count what would move and stay, and change nothing.")
  boolean isDryRun;

  @Override
  public Integer call() {
    if (!isDryRun) {
      return super.call();
    }
    PipelineSpec pipeline = arguments.load();
    RunOptions options = options(pipeline);
    return withSpark(
        pipeline,
        true,
        session -> {
          List<Quarantines.Count> counts = new Quarantines(session, pipeline).preview(options);
          new RejectCounts(counts, true).print(format, out());
          return ExitCode.OK;
        });
  }

  @Override
  RunOptions options(PipelineSpec pipeline) {
    RunOptions options = SelectionArguments.checked(pipeline, arguments, selects);
    requireRun(pipeline);
    return options;
  }

  @Override
  RunResult update(PipelineRunner runner, RunOptions options) {
    return runner.replay(options);
  }

  @Override
  String verb() {
    return "Replaying the rejects of";
  }

  @Override
  Optional<String> closingLine(RunResult result) {
    if (result.nodes().isEmpty()) {
      return Optional.of(
          "No selected node has a quarantine. Next: " + arguments.command("quarantine list"));
    }
    boolean hasMoved =
        result.nodes().stream()
            .flatMap(node -> node.writes().stream())
            .anyMatch(write -> write.rowsWritten() > 0);
    return hasMoved
        ? Optional.of("The nodes below get these rows when they run: " + arguments.command("run"))
        : Optional.empty();
  }
}
