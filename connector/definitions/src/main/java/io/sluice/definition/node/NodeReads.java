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
record NodeReads(NodeSpec node, DatasetNames names, Problems problems) {
  record Read(SourceSpec.Origin origin, Location location, boolean isStream) {}

  List<Read> with(List<Read> ofSteps) {
    List<Read> reads = new ArrayList<>();
    for (SourceSpec source : node.sources()) {
      if (source.origin() instanceof SourceSpec.Query query) {
        addTablesOf(reads, query.sql(), source.isStream());
      } else {
        reads.add(new Read(source.origin(), source.location(), source.isStream()));
      }
    }
    reads.addAll(ofSteps);
    for (Step step : node.steps()) {
      if (step instanceof SqlStep sql) {
        addTablesOf(reads, sql, false);
      }
    }
    return reads;
  }

  private void addTablesOf(List<Read> reads, SqlStep sql, boolean isStream) {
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
