package io.sluice.cli;

import io.sluice.api.ExpectationResult;
import io.sluice.api.MergeResult;
import io.sluice.api.WriteResult;
import io.sluice.run.NodeOutcome;
import io.sluice.run.RunListener;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.PipelineSpec;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/** Shows a run: its progress and failures on standard error, its summary on standard output. */
final class RunReport implements RunListener {
  private static final List<String> HEADINGS =
      List.of("node", "status", "rows in", "written", "quarantined", "dropped", "committer");

  private final PipelineSpec pipeline;
  private final PrintWriter out;
  private final PrintWriter err;
  private int finished;

  RunReport(PipelineSpec pipeline, PrintWriter out, PrintWriter err) {
    this.pipeline = pipeline;
    this.out = out;
    this.err = err;
  }

  void begin() {
    err.printf("Running %s in %s%n", pipeline.name(), pipeline.root().folder());
  }

  @Override
  public void started(NodeSpec node) {
    progress(node, "running");
  }

  @Override
  public void finished(NodeOutcome outcome) {
    if (outcome instanceof NodeOutcome.Done done) {
      double seconds = done.elapsed().toMillis() / 1000.0;
      progress(done.node(), String.format(Locale.ROOT, "done in %.1f s", seconds));
    } else if (outcome instanceof NodeOutcome.Skipped skipped) {
      progress(skipped.node(), "skipped, because %s failed".formatted(skipped.failedNode()));
    } else {
      progress(outcome.node(), "failed");
    }
    outcome.writes().stream()
        .flatMap(write -> write.expectations().stream())
        .filter(rule -> rule.failed() > 0)
        .distinct()
        .forEach(this::brokenRule);
    outcome.writes().stream().flatMap(write -> write.merge().stream()).forEach(this::merged);
    finished++;
  }

  void end(List<NodeOutcome> outcomes) {
    TextTable table = new TextTable(HEADINGS, Set.of(2, 3, 4, 5));
    outcomes.forEach(outcome -> addRows(table, outcome));
    err.println();
    table.print(out);
    out.flush();
    boolean anyFailed = false;
    for (NodeOutcome outcome : outcomes) {
      if (outcome instanceof NodeOutcome.Failed failed) {
        anyFailed = true;
        err.printf(
            "%n%s: node '%s' failed: [%s] %s%n  %s%n",
            failed.location(),
            failed.node().name(),
            failed.error().code(),
            failed.error().problem(),
            failed.error().remedy());
      }
    }
    if (anyFailed) {
      err.printf("%nThe stack traces are in %s%n", SparkLog.fileOf(pipeline));
    }
  }

  /** One row for each sink that committed, and one for whatever ended the node before that. */
  private static void addRows(TextTable table, NodeOutcome outcome) {
    List<WriteResult> writes = outcome.writes();
    for (int sink = 0; sink < writes.size(); sink++) {
      WriteResult write = writes.get(sink);
      table.add(
          List.of(
              label(outcome.node(), sink),
              "done",
              count(write.rowsIn()),
              count(write.rowsWritten()),
              count(write.rowsQuarantined()),
              count(write.rowsDropped()),
              write.committer()));
    }
    if (writes.isEmpty() || outcome instanceof NodeOutcome.Failed) {
      table.add(
          List.of(label(outcome.node(), writes.size()), status(outcome), "-", "-", "-", "-", "-"));
    }
  }

  private static String status(NodeOutcome outcome) {
    if (outcome instanceof NodeOutcome.Done) {
      return "no sink";
    }
    return outcome instanceof NodeOutcome.Failed ? "failed" : "skipped";
  }

  private static String label(NodeSpec node, int sink) {
    return sink == 0 ? node.name() : "%s (sink %d)".formatted(node.name(), sink + 1);
  }

  private void progress(NodeSpec node, String state) {
    err.printf("[%d/%d] %s: %s%n", finished + 1, pipeline.nodes().size(), node.name(), state);
  }

  private void brokenRule(ExpectationResult rule) {
    err.printf(
        "      %s (%s): %s of %s rows failed%n",
        rule.name(), rule.action(), count(rule.failed()), count(rule.failed() + rule.passed()));
  }

  private void merged(MergeResult events) {
    err.printf(
        "      merged: %s%n",
        events.counts().entrySet().stream()
            .map(kind -> count(kind.getValue()) + " " + kind.getKey())
            .collect(Collectors.joining(", ")));
  }

  private static String count(long rows) {
    return String.format(Locale.ROOT, "%,d", rows);
  }
}
