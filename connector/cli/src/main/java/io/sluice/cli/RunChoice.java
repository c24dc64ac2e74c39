package io.sluice.cli;

import io.sluice.cli.output.UsageException;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.report.History;
import java.util.List;
import java.util.Locale;

/** Finds the run that {@code --run} means. */
final class RunChoice {
  static final String LAST = "last";

  private RunChoice() {}

  /** The given text is {@link #LAST}, or the start of an id. The update may have any cause. */
  static String find(
      String given, History history, PipelineSpec pipeline, PipelineArguments arguments) {
    if (given.equalsIgnoreCase(LAST)) {
      return history.updates().stream()
          .findFirst()
          .orElseThrow(() -> Runs.none(pipeline, arguments));
    }
    List<String> found =
        history.updates().stream()
            .filter(id -> !given.isEmpty() && id.startsWith(given.toLowerCase(Locale.ROOT)))
            .toList();
    if (found.size() != 1) {
      throw new UsageException(
          "%s has %s whose id starts with '%s'. Next: %s"
              .formatted(
                  pipeline.name(),
                  found.isEmpty() ? "no run" : found.size() + " runs",
                  given,
                  arguments.command("history")));
    }
    return found.get(0);
  }
}
