package io.sluice.cli;

import io.sluice.pipeline.Notice;
import io.sluice.report.Texts;
import java.io.PrintWriter;
import java.util.List;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command that takes a pipeline. */
abstract class PipelineCommand {
  @Mixin PipelineArguments arguments = new PipelineArguments();
  @Spec CommandSpec command = CommandSpec.create();

  PrintWriter out() {
    return command.commandLine().getOut();
  }

  PrintWriter err() {
    return command.commandLine().getErr();
  }

  void printNotices(List<Notice> notices) {
    notices.forEach(notice -> err().println(Texts.visible(notice.toString())));
  }
}
