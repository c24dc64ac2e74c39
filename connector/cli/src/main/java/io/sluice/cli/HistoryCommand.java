package io.sluice.cli;

import io.sluice.cli.output.HistoryJson;
import io.sluice.cli.output.HistoryText;
import io.sluice.cli.output.OutputFormat;
import io.sluice.cli.output.Shell;
import io.sluice.cli.output.UsageException;
import io.sluice.error.Suggestions;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.report.History;
import io.sluice.report.NodeRecord;
import io.sluice.report.RunRecord;
import java.io.PrintWriter;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code sluice history}. */
@Command(
    name = "history",
    description = "List a pipeline's runs, or show one run's nodes and rules. It writes nothing.",
    footer = {
      "%nExamples:",
      "  sluice history shop",
      "  sluice history shop --run last --format json",
      "  sluice history shop --node orders"
    })
final class HistoryCommand extends EventLogCommand {
  private static final int DEFAULT_LIMIT = 20;

  @Option(
      names = "--run",
      paramLabel = "ID",
      description = "Show this run, reset or replay: last, or the start of its id.")
  @Nullable String run;

  @Option(
      names = "--node",
      paramLabel = "NAME",
      description = "Show this node alone, in each run or in that of --run.")
  @Nullable String node;

  @Option(
      names = "--limit",
      paramLabel = "N",
      description = "How many of the latest runs to list. Default: " + DEFAULT_LIMIT + ".")
  @Nullable Integer limit;

  @Option(names = "--format", paramLabel = "FORMAT", description = "text (the default) or json.")
  OutputFormat format = OutputFormat.TEXT;

  @Override
  public Integer call() {
    if (limit != null && (limit < 1 || run != null)) {
      throw new UsageException(
          run == null
              ? "--limit takes a number from 1 up."
              : "--limit is for the list of runs. Leave it or --run out.");
    }
    return withEventLog(this::show);
  }

  void show(SparkSession session, PipelineSpec pipeline) {
    History history = new History(session, pipeline);
    List<String> all = history.updates();
    if (all.isEmpty()) {
      throw notRun(pipeline);
    }
    List<RunRecord> runs =
        history.read(
            run == null
                ? all.stream().limit(Objects.requireNonNullElse(limit, DEFAULT_LIMIT)).toList()
                : List.of(findRun(run, history, pipeline)));
    Optional<String> only = Optional.ofNullable(node).map(name -> nodeNamed(name, pipeline, runs));
    PrintWriter out = out();
    if (format == OutputFormat.JSON) {
      out.println(
          run == null
              ? HistoryJson.list(pipeline.name(), runs, only)
              : HistoryJson.one(pipeline.name(), runs.get(0), only));
    } else if (run != null) {
      new HistoryText(out).one(runs.get(0), only);
    } else {
      only.ifPresentOrElse(
          name -> new HistoryText(out).list(runs, name), () -> new HistoryText(out).list(runs));
    }
    out.flush();
    if (run == null && runs.size() < all.size()) {
      err().printf("These are the latest %d of %d; --limit shows more.%n", runs.size(), all.size());
    }
  }

  /** A node that the definition no longer has still has its past. */
  private String nodeNamed(String given, PipelineSpec pipeline, List<RunRecord> runs) {
    List<String> ran =
        runs.stream()
            .flatMap(each -> each.nodes().stream())
            .map(NodeRecord::name)
            .distinct()
            .toList();
    Optional<String> found =
        ran.stream()
            .filter(given::equals)
            .findFirst()
            .or(() -> ran.stream().filter(given::equalsIgnoreCase).findFirst());
    if (found.isPresent()) {
      return found.get();
    }
    List<String> defined = pipeline.graph().order();
    if (defined.stream().anyMatch(given::equalsIgnoreCase)) {
      String read =
          runs.size() == 1 ? "run " + runs.get(0).shortId() : "the latest " + runs.size() + " runs";
      String next = arguments.command("run") + " --select " + Shell.quoted(given);
      throw new UsageException("Node '%s' was not in %s. Next: %s".formatted(given, read, next));
    }
    String nearest =
        Suggestions.nearest(given, defined).map(name -> " --node " + Shell.quoted(name)).orElse("");
    String next = arguments.command("history") + nearest;
    throw new UsageException(
        "%s has no node named '%s'. Next: %s".formatted(pipeline.name(), given, next));
  }
}
