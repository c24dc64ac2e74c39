package io.sluice.cli;

import io.sluice.spec.PipelineSpec;
import java.nio.file.Files;

/** What the commands that look back at runs need first. */
final class Runs {
  private Runs() {}

  /** Refuses, in one line and before Spark starts, a root in which nothing has run. */
  static void require(PipelineSpec pipeline, PipelineArguments arguments) {
    if (!Files.isDirectory(pipeline.root().system().resolve("event_log"))) {
      throw new UsageException(
          TextTable.printable(
              "%s has not run in %s yet. Next: %s"
                  .formatted(pipeline.name(), pipeline.root().folder(), arguments.command("run"))));
    }
  }
}
