package io.sluice.cli;

import io.sluice.cli.output.UsageException;
import io.sluice.cli.session.EmbeddedSpark;
import io.sluice.pipeline.Notice;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.report.Texts;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.ToIntFunction;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command that takes a pipeline. */
abstract class PipelineCommand implements Callable<Integer> {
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

  /** Gives the work's exit code. Spark's log and warehouse are in the root only if it uses that. */
  int withSpark(PipelineSpec pipeline, boolean usesRoot, ToIntFunction<SparkSession> work) {
    SparkSession session =
        usesRoot
            ? EmbeddedSpark.start(pipeline, arguments.sparkSettings())
            : EmbeddedSpark.startWithoutRoot(pipeline, arguments.sparkSettings());
    try {
      return work.applyAsInt(session);
    } finally {
      session.stop();
    }
  }

  /** Refuses, in one line and before Spark starts, a root in which nothing has run. */
  void requireRun(PipelineSpec pipeline) {
    if (!hasRun(pipeline)) {
      throw notRun(pipeline);
    }
  }

  static boolean hasRun(PipelineSpec pipeline) {
    return Files.isDirectory(pipeline.root().eventLog());
  }

  /** Also for a root that holds only resets, or the runs of other pipelines. */
  UsageException notRun(PipelineSpec pipeline) {
    return new UsageException(
        "%s has not run in %s yet. Next: %s"
            .formatted(pipeline.name(), pipeline.root().folder(), arguments.command("run")));
  }
}
