package io.sluice.cli;

import io.sluice.cli.output.UsageException;
import io.sluice.definition.node.Availability;
import io.sluice.error.PipelineException;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.RunOptions;
import io.sluice.run.exec.Selection;
import io.sluice.spec.ResetMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Which nodes a command takes, and how it clears them. */
final class SelectionArguments {
  static final String PATTERNS = "A node, task or tag; *x adds what is above it, x* what is below.";

  @Option(
      names = "--select",
      paramLabel = "NODES",
      split = ",",
      description = PATTERNS + " Default: all.")
  List<String> selects = new ArrayList<>();

  @Option(
      names = "--reset-mode",
      paramLabel = "MODE",
      description = "drop or truncate, in place of each sink's reset_mode.")
  @Nullable ResetMode resetMode;

  @Option(names = "--include-tests", description = "Also take the tests of the selected nodes.")
  boolean includesTests;

  /** The values of {@code --refresh}. */
  enum Refresh {
    INCREMENTAL,
    FULL
  }

  /** For a command that takes {@code --select} alone, and computes no node. */
  static RunOptions checked(
      PipelineSpec pipeline, PipelineArguments arguments, List<String> selects) {
    SelectionArguments selection = new SelectionArguments();
    selection.selects = selects;
    return selection.options(pipeline, arguments, Refresh.INCREMENTAL, false);
  }

  /**
   * Refuses a selection that matches nothing, in one line with the command that lists the nodes.
   */
  static Set<String> nodes(PipelineSpec pipeline, PipelineArguments arguments, RunOptions options) {
    try {
      return Selection.of(pipeline, options);
    } catch (PipelineException unknown) {
      throw new UsageException(
          "--select: %s %s Next: %s"
              .formatted(unknown.problem(), unknown.remedy(), arguments.command("plan")));
    }
  }

  /**
   * Refuses a selection that matches nothing, or with nodes that are to be computed and cannot be,
   * before Spark starts.
   */
  RunOptions options(
      PipelineSpec pipeline, PipelineArguments arguments, Refresh refresh, boolean computes) {
    RunOptions selected = RunOptions.defaults().select(selects.toArray(String[]::new));
    RunOptions options = includesTests ? selected.includingTests() : selected;
    Set<String> nodes = nodes(pipeline, arguments, options);
    Availability.check(pipeline, computes ? nodes : Set.of());
    if (refresh == Refresh.INCREMENTAL) {
      if (resetMode != null) {
        throw new UsageException(
            "--reset-mode says how a refresh clears tables. Add --refresh full, or leave it out.");
      }
      return options;
    }
    if (resetMode == null) {
      return options.fullRefresh();
    }
    return resetMode == ResetMode.TRUNCATE
        ? options.fullRefresh().truncating()
        : options.fullRefresh().dropping();
  }
}
