package io.sluice.cli.output;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.cli.session.SparkLog;
import io.sluice.error.PipelineException;
import io.sluice.maintenance.MaintenanceResult;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.report.Figures;
import io.sluice.report.Texts;
import io.sluice.run.maintain.Maintenance;
import io.sluice.run.source.Failures;
import io.sluice.stored.Json;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * The end of {@code maintain}: its table on standard output, and its failures on standard error.
 */
public record MaintenanceReport(
    PipelineSpec pipeline, List<Maintenance.Outcome> outcomes, boolean isDryRun) {
  private static final List<String> HEADINGS =
      List.of(
          "table", "status", "compacted", "into", "vacuumed", "abandoned", "freed", "keys pruned");

  public boolean succeeded() {
    return outcomes.stream().allMatch(outcome -> outcome.errors().isEmpty());
  }

  public void print(OutputFormat format, PrintWriter out, PrintWriter err) {
    if (format == OutputFormat.JSON) {
      out.println(json());
    } else {
      err.println();
      printTable(out);
    }
    out.flush();
    for (Maintenance.Outcome outcome : outcomes) {
      for (PipelineException error : outcome.errors()) {
        err.printf("%n%s%n", RunReport.describe(outcome.name() + " failed", error));
      }
    }
    if (isDryRun) {
      err.printf("%nThis was a dry run: nothing was changed.%n");
    } else if (!succeeded()) {
      err.printf("%nThe stack traces are in %s%n", SparkLog.fileOf(pipeline));
    }
  }

  private void printTable(PrintWriter out) {
    TextTable table = new TextTable(HEADINGS, Set.of(2, 3, 4, 5, 6, 7));
    List<String> notes = new ArrayList<>();
    for (Maintenance.Outcome outcome : outcomes) {
      MaintenanceResult result = outcome.result();
      table.add(
          List.of(
              outcome.name(),
              status(outcome),
              Figures.count(result.compacted()),
              Figures.count(result.compactedInto()),
              Figures.count(result.vacuumed()),
              Figures.count(result.abandoned()),
              Amounts.size(result.freedBytes()),
              Figures.count(result.prunedKeys())));
      notesOf(outcome).forEach(note -> notes.add(Texts.visible(outcome.name() + ": " + note)));
    }
    table.print(out);
    if (!notes.isEmpty()) {
      out.println();
      notes.forEach(out::println);
    }
  }

  private ObjectNode json() {
    ObjectNode json =
        Json.object()
            .put("pipeline", pipeline.name())
            .put("dry_run", isDryRun)
            .put("succeeded", succeeded());
    ArrayNode tables = json.putArray("tables");
    for (Maintenance.Outcome outcome : outcomes) {
      MaintenanceResult result = outcome.result();
      ObjectNode table =
          tables
              .addObject()
              .put("name", outcome.name())
              .put("role", outcome.role())
              .put("status", status(outcome))
              .put("files_compacted", result.compacted())
              .put("files_written", result.compactedInto())
              .put("files_vacuumed", result.vacuumed())
              .put("files_abandoned", result.abandoned())
              .put("bytes_freed", result.freedBytes())
              .put("keys_pruned", result.prunedKeys());
      notesOf(outcome).forEach(table.putArray("notes")::add);
      outcome.errors().stream().map(RunReport::json).forEach(table.putArray("errors")::add);
    }
    return json;
  }

  private List<String> notesOf(Maintenance.Outcome outcome) {
    return outcome.result().notes().stream()
        .map(note -> Failures.hide(note, pipeline.secrets()))
        .toList();
  }

  private static String status(Maintenance.Outcome outcome) {
    return outcome.errors().isEmpty() ? "ok" : "failed";
  }
}
