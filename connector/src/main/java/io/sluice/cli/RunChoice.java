package io.sluice.cli;

import io.sluice.report.History;
import io.sluice.spec.PipelineSpec;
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
      return history.updates().stream().findFirst().orElseThrow(() -> noRuns(pipeline, arguments));
    }
    List<String> found =
        history.updates().stream()
            .filter(id -> !given.isEmpty() && id.startsWith(given.toLowerCase(Locale.ROOT)))
            .toList();
    if (found.size() != 1) {
      throw refusal(
          "%s has %s whose id starts with '%s'. Next: %s"
              .formatted(
                  pipeline.name(),
                  found.isEmpty() ? "no run" : found.size() + " runs",
                  given,
                  arguments.command("history")));
    }
    return found.get(0);
  }

  /** For a root that holds only resets, or the runs of other pipelines. */
  static UsageException noRuns(PipelineSpec pipeline, PipelineArguments arguments) {
    return refusal(
        "%s has not run in %s yet. Next: %s"
            .formatted(pipeline.name(), pipeline.root().folder(), arguments.command("run")));
  }

  static UsageException refusal(String line) {
    return new UsageException(TextTable.printable(line));
  }
}
