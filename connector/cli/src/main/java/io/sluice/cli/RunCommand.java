package io.sluice.cli;

import io.sluice.cli.output.Shell;
import io.sluice.cli.output.UsageException;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.NodeOutcome;
import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import io.sluice.run.command.PipelineRunner;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code sluice run}. */
@Command(
    name = "run",
    description = "Run the nodes, then show what became of their rows.",
    footer = {"%nExample:", "  sluice run shop --select 'orders*' --refresh full"})
final class RunCommand extends UpdateCommand {
  @Mixin SelectionArguments selection = new SelectionArguments();

  @Option(
      names = "--refresh",
      paramLabel = "KIND",
      description =
          "incremental (the default), or full: rebuild the nodes and the streams below them.")
  SelectionArguments.Refresh refresh = SelectionArguments.Refresh.INCREMENTAL;

  @Option(names = "--continuous", description = "Keep the streams running until Ctrl-C.")
  boolean continuous;

  @Option(
      names = "--mode",
      paramLabel = "MODE",
      description = "development (the default), or production, which retries a failed node twice.")
  RunMode mode = RunMode.DEVELOPMENT;

  @Option(
      names = "--parallel",
      paramLabel = "N",
      description = "The most nodes that run at once. Default: 4.")
  @Nullable Integer parallel;

  @Option(
      names = "--keep-rows",
      description =
          "Go on past an edit, or from a new checkpoint, with the rows that the sinks have.")
  boolean keepsRows;

  enum RunMode {
    DEVELOPMENT,
    PRODUCTION
  }

  @Override
  RunOptions options(PipelineSpec pipeline) {
    if (parallel != null && parallel < 1) {
      throw new UsageException("--parallel must be 1 or more.");
    }
    if (keepsRows && refresh == SelectionArguments.Refresh.FULL) {
      throw new UsageException(
          "--refresh full replaces the rows that --keep-rows keeps. Give one.");
    }
    RunOptions options = selection.options(pipeline, arguments, refresh, true);
    options = keepsRows ? options.keepingRows() : options;
    options = parallel == null ? options : options.parallelism(parallel);
    options = continuous ? options.continuous() : options;
    return mode == RunMode.PRODUCTION ? options.production() : options;
  }

  @Override
  RunResult update(PipelineRunner runner, RunOptions options) {
    return runner.run(options);
  }

  /** Errors name a refresh without the pipeline and its options, which only the command knows. */
  @Override
  Optional<String> closingLine(RunResult result) {
    String nodes =
        result.nodes().stream()
            .filter(
                node ->
                    node instanceof NodeOutcome.Failed failed
                        && failed
                            .error()
                            .remedy()
                            .contains("--refresh full --select " + node.node()))
            .map(NodeOutcome::node)
            .collect(Collectors.joining(","));
    return nodes.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "To rebuild: %s --refresh full --select %s"
                .formatted(arguments.command("run"), Shell.quoted(nodes)));
  }

  @Override
  String verb() {
    return "Running";
  }
}
