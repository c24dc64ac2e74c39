package io.sluice.run.exec;

import io.sluice.Sluice;
import io.sluice.catalyst.Sessions;
import io.sluice.catalyst.SqlTexts;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.expr.sql.SqlTables;
import io.sluice.name.Names;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeView;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.pipeline.SourceSpec;
import io.sluice.pipeline.SqlStep;
import io.sluice.pipeline.Step;
import io.sluice.run.event.EventLogSql;
import io.sluice.run.state.NodeFailure;
import io.sluice.run.state.NodeSessions;
import io.sluice.run.state.StoredRows;
import io.sluice.spec.Sharing;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.SinkSpec;
import io.sluice.write.TableUpkeep;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Defines a node's views, each by a write of its own. */
record NodeViews(PipelineSpec pipeline, NodeSpec node) {
  /** Virtual views go to the caller's session, where they outlast the run. */
  void define(SparkSession caller, SparkSession own, Supplier<Dataset<Row>> output) {
    for (NodeView view : node.views()) {
      NodeFailure.run(
          view.location(),
          ErrorCode.QUERY_FAILED,
          "Check the node's sources and steps.",
          () -> {
            if (view instanceof NodeView.Stored stored) {
              String sql = definition(own);
              Map<String, String> options = optionsOf(stored);
              options.put(SinkOptions.VIEW_DEFINITION.key(), sql);
              Sluice.sink(own, options).write(SqlTexts.query(own, sql));
            } else if (view instanceof NodeView.Virtual virtual) {
              Sluice.sink(caller, Map.of(SinkOptions.VIEW_NAME.key(), virtual.name()))
                  .write(Sessions.moved(output.get(), caller));
            }
          });
    }
  }

  void drop(SparkSession own) {
    for (NodeView view : node.views()) {
      if (view instanceof NodeView.Stored stored) {
        Sluice.sink(own, optionsOf(stored)).purge();
      }
    }
  }

  private Map<String, String> optionsOf(NodeView.Stored view) {
    Map<String, String> options = Names.ignoringCase(view.options());
    options.put(
        SinkOptions.TABLE_NAME.key(),
        NodeSessions.nameInCatalog(pipeline, view.path()).orElseThrow());
    return options;
  }

  /** The step's query, in names that any session with this warehouse knows. */
  private String definition(SparkSession session) {
    SqlStep step = (SqlStep) node.steps().get(0);
    StoredRows stored = new StoredRows(session, pipeline, Map.of());
    String query =
        SqlTables.replace(
            step.statements().get(0),
            table ->
                pipeline
                    .names()
                    .find(table.name(), node.name())
                    .filter(stored::isKnown)
                    .map(origin -> relation(origin, stored)));
    query = SqlTables.replaceEventLog(query, () -> EventLogSql.of(session, pipeline, true));
    if (step.inputs().isEmpty()) {
      return query;
    }
    StringJoiner inputs = new StringJoiner(",\n");
    for (Step.Input input : step.inputs()) {
      inputs.add("%s AS (%s)".formatted(Names.quoted(input.placeholder()), queryOf(input, stored)));
    }
    return "WITH " + inputs + "\nSELECT * FROM (\n" + query.strip() + "\n)";
  }

  private String queryOf(Step.Input input, StoredRows stored) {
    if (input instanceof Step.Node other && node.sourceFrom(other.name()).isEmpty()) {
      return "SELECT * FROM "
          + relation(new SourceSpec.NodeOutput(other.name(), Map.of(), true), stored);
    }
    SourceSpec source =
        input instanceof Step.Node other
            ? node.sourceFrom(other.name()).orElseThrow()
            : node.sources().stream()
                .filter(
                    each ->
                        !(input instanceof Step.Source named)
                            || each.name().equals(Optional.of(named.name())))
                .findFirst()
                .orElseThrow();
    StringJoiner columns = new StringJoiner(", ").setEmptyValue("*");
    for (SourceSpec.Selection column : source.shaping().selects()) {
      String alias = column.alias().map(name -> "AS " + Names.quoted(name)).orElse("");
      columns.add(column.expression() + "\n" + alias);
    }
    String filter = source.shaping().filter().map(" WHERE %s\n"::formatted).orElse("");
    return "SELECT %s FROM %s%s".formatted(columns, relation(source.origin(), stored), filter);
  }

  private String relation(SourceSpec.Origin origin, StoredRows stored) {
    if (origin instanceof SourceSpec.SparkFiles files) {
      return files.format() + "." + Names.quoted(files.path());
    }
    if (origin instanceof SourceSpec.Table table) {
      return stored.isInWarehouse(table)
          ? nameOf(table.path())
          : stored.catalogName(table).orElseGet(() -> nameOf(table.path()));
    }
    NodeSpec other = pipeline.node(((SourceSpec.NodeOutput) origin).node());
    Optional<String> view = StoredRows.viewOf(other);
    if (view.isPresent()) {
      return nameOf(view.get());
    }
    SinkSpec sink = other.primarySink().map(NodeSink::spec).filter(SinkSpec::hasTable).orElse(null);
    if (sink == null) {
      throw new PipelineException(
          ErrorCode.DEFINITION_INVALID,
          "A stored view cannot read node '%s', which has no Delta table.".formatted(other.name()),
          "Give it one, or use pipeline_view_name.");
    }
    String name = nameOf(sink.target().path());
    String table = "delta." + Names.quoted(sink.target().path());
    if (sink.sharing() instanceof Sharing.ByPredicate shared) {
      return "(SELECT * FROM %s WHERE %s\n)".formatted(name, shared.predicate());
    }
    if (sink.sharing() instanceof Sharing.ByColumn shared) {
      TableUpkeep upkeep = new TableUpkeep(stored.session(), sink.target());
      Optional<String> stated = upkeep.definition().flatMap(upkeep::writerColumn);
      String column = Names.quoted(stated.orElse(Sharing.ByColumn.DEFAULT_COLUMN));
      String except = name.equals(table) ? "EXCEPT (%s) ".formatted(column) : "";
      return "(SELECT * %sFROM %s WHERE %s = %s)"
          .formatted(except, name, column, Names.literal(shared.writerId().orElseThrow()));
    }
    return name;
  }

  private String nameOf(String path) {
    return NodeSessions.nameInCatalog(pipeline, path)
        .orElseGet(() -> "delta." + Names.quoted(path));
  }
}
