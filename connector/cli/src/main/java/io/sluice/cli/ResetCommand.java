package io.sluice.cli;

import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import io.sluice.run.command.PipelineRunner;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code sluice reset}. */
@Command(
    name = "reset",
    description = "Clear the nodes' rows, rejects and checkpoints.",
    footer = {"%nExample:", "  sluice reset shop --select orders --reset-mode truncate"})
final class ResetCommand extends UpdateCommand {
  @Mixin SelectionArguments selection = new SelectionArguments();

  @Override
  RunOptions options(PipelineSpec pipeline) {
    return selection.options(pipeline, arguments, SelectionArguments.Refresh.FULL, false);
  }

  @Override
  RunResult update(PipelineRunner runner, RunOptions options) {
    return runner.reset(options);
  }

  @Override
  String verb() {
    return "Resetting";
  }
}
