package io.sluice.cli;

import io.sluice.cli.output.UsageException;
import io.sluice.pipeline.PipelineSpec;
import java.nio.file.Files;

/** What the commands that look back at runs need first. */
final class Runs {
  private Runs() {}

  /** Refuses, in one line and before Spark starts, a root in which nothing has run. */
  static void require(PipelineSpec pipeline, PipelineArguments arguments) {
    if (!exist(pipeline)) {
      throw none(pipeline, arguments);
    }
  }

  static boolean exist(PipelineSpec pipeline) {
    return Files.isDirectory(pipeline.root().eventLog());
  }

  /** Also for a root that holds only resets, or the runs of other pipelines. */
  static UsageException none(PipelineSpec pipeline, PipelineArguments arguments) {
    return new UsageException(
        "%s has not run in %s yet. Next: %s"
            .formatted(pipeline.name(), pipeline.root().folder(), arguments.command("run")));
  }
}
