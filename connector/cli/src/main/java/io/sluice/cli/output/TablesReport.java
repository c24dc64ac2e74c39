package io.sluice.cli.output;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.report.Figures;
import io.sluice.report.Texts;
import io.sluice.run.tables.Orphan;
import io.sluice.run.tables.TableSummary;
import io.sluice.stored.Json;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.List;
import java.util.Set;

/** A pipeline's tables, and its orphans with the commands that settle them. */
public record TablesReport(String pipeline, List<TableSummary> tables, List<Orphan> orphans) {
  public void print(OutputFormat format, PrintWriter out) {
    if (format == OutputFormat.JSON) {
      out.println(json());
      return;
    }
    TextTable text =
        new TextTable(
            List.of("table", "kind", "owner", "state", "rows", "size", "last change"),
            Set.of(4, 5));
    for (TableSummary table : tables) {
      text.add(
          List.of(
              table.name() + table.writer().map(" as "::concat).orElse(""),
              table.kind(),
              table.owner().orElse(""),
              table.state().label(),
              table.rows().map(Figures::count).orElse(""),
              table.bytes().map(Amounts::size).orElse(""),
              table.lastChange().map(Figures::time).orElse("")));
    }
    text.print(out);
    tables.stream()
        .filter(table -> table.state() == TableSummary.State.UNREADABLE)
        .forEach(table -> out.printf("%n%s%n", Texts.visible(table.problem().orElseThrow())));
    print(orphans, out);
  }

  /** Nothing if there are none. */
  public static void print(List<Orphan> orphans, PrintWriter out) {
    if (!orphans.isEmpty()) {
      out.printf("%nOrphans:%n");
      orphans.forEach(orphan -> out.println("   " + Texts.visible(orphan.description())));
    }
  }

  public static ArrayNode json(List<Orphan> orphans) {
    ArrayNode list = Json.array();
    for (Orphan orphan : orphans) {
      ObjectNode entry =
          list.addObject()
              .put("name", orphan.name())
              .put("kind", orphan.kind())
              .put("writer", orphan.writer().orElse(null));
      orphan.commands().forEach(entry.putArray("commands")::add);
    }
    return list;
  }

  private ObjectNode json() {
    ObjectNode json = Json.object().put("pipeline", pipeline);
    ArrayNode list = json.putArray("tables");
    for (TableSummary table : tables) {
      list.addObject()
          .put("name", table.name())
          .put("kind", table.kind())
          .put("writer", table.writer().orElse(null))
          .put("owner", table.owner().orElse(null))
          .put("state", table.state().label())
          .put("rows", table.rows().orElse(null))
          .put("bytes", table.bytes().orElse(null))
          .put("last_change", table.lastChange().map(Instant::toString).orElse(null))
          .put("problem", table.problem().orElse(null));
    }
    return json.set("orphans", json(orphans));
  }
}
