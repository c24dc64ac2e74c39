package io.sluice.cli.output;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.report.Figures;
import io.sluice.run.command.Quarantines;
import io.sluice.stored.Json;
import java.io.PrintWriter;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;

/**
 * Prints what is in quarantine.
 *
 * @param isPreview the counts are of what a replay would leave
 */
public record RejectCounts(List<Quarantines.Count> counts, boolean isPreview) {
  public void print(OutputFormat format, PrintWriter out) {
    if (format == OutputFormat.JSON) {
      out.println(json());
    } else if (counts.isEmpty()) {
      out.println("No rows are in quarantine.");
    } else {
      table().print(out);
    }
    out.flush();
  }

  private TextTable table() {
    TextTable table = new TextTable(List.of("node", "quarantine", "rule", "rows"), Set.of(3));
    for (Quarantines.Count count : counts) {
      String nodes = String.join(", ", count.nodes());
      BiConsumer<String, Long> add =
          (rule, rows) -> table.add(List.of(nodes, count.table(), rule, Figures.count(rows)));
      if (isPreview) {
        add.accept("(would move)", count.passing());
      }
      add.accept(isPreview ? "(would stay)" : "(all)", count.rows());
      count.byRule().forEach(add);
    }
    return table;
  }

  private ArrayNode json() {
    ArrayNode all = Json.array();
    for (Quarantines.Count count : counts) {
      ObjectNode json = all.addObject();
      count.nodes().forEach(json.putArray("nodes")::add);
      json.put("quarantine", count.table()).put("rows", count.rows());
      ObjectNode rules = json.putObject("rules");
      count.byRule().forEach((rule, rows) -> rules.put(rule, rows));
      if (isPreview) {
        json.put("would_move", count.passing());
      }
    }
    return all;
  }
}
