package io.sluice.definition.node;

import io.sluice.definition.yaml.DefinitionPaths;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.expr.sql.SqlTables;
import io.sluice.pipeline.DatasetNames;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.SourceSpec;
import io.sluice.pipeline.SqlStep;
import io.sluice.pipeline.Step;
import java.util.ArrayList;
import java.util.List;

/**
 * All that one node reads: its sources, the nodes in its steps, and the tables that its SQL names.
 */
final class NodeReads {
  private final List<Read> reads = new ArrayList<>();
  private final NodeSpec node;
  private final DatasetNames names;
  private final Problems problems;

  record Read(SourceSpec.Origin origin, Location location, boolean isStream) {}

  private NodeReads(NodeSpec node, DatasetNames names, Problems problems) {
    this.node = node;
    this.names = names;
    this.problems = problems;
  }

  static List<Read> of(NodeParser.Parsed parsed, DatasetNames names, Problems problems) {
    NodeReads all = new NodeReads(parsed.spec(), names, problems);
    for (SourceSpec source : parsed.spec().sources()) {
      if (source.origin() instanceof SourceSpec.Query query) {
        all.addTablesOf(query.sql(), source.isStream());
      } else {
        all.reads.add(new Read(source.origin(), source.location(), source.isStream()));
      }
    }
    all.reads.addAll(parsed.stepReads());
    for (Step step : parsed.spec().steps()) {
      if (step instanceof SqlStep sql) {
        all.addTablesOf(sql, false);
      }
    }
    return all.reads;
  }

  private void addTablesOf(SqlStep sql, boolean isStream) {
    List<SqlTables.Mention> tables = SqlTables.in(sql.statements());
    if (tables.stream().anyMatch(SqlTables.Mention::isStream) != isStream) {
      problems.invalid(
          sql.location(),
          isStream
              ? "the query has as_stream, but streams no table"
              : "STREAM is only for the query of a source with as_stream",
          isStream
              ? "Write FROM STREAM(table)."
              : "Give the node such a source, or one with a table_name and as_stream.");
    }
    for (SqlTables.Mention table : tables) {
      if (DefinitionPaths.pathOf(
              new Yaml.Text(String.join(".", table.name()), sql.location()), problems)
          .isEmpty()) {
        continue;
      }
      names
          .find(table.name(), node.name())
          .ifPresent(origin -> reads.add(new Read(origin, sql.location(), table.isStream())));
    }
  }
}
