package io.sluice.run.exec;

import io.sluice.catalyst.Expressions;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Suggestions;
import io.sluice.expr.sql.IdentifierClauses;
import io.sluice.expr.sql.SqlTables;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.pipeline.SourceSpec;
import io.sluice.run.event.EventLogSql;
import io.sluice.run.source.Failures;
import io.sluice.run.state.NodeSessions;
import io.sluice.run.step.SqlScope;
import io.sluice.spec.Format;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Runs SQL in which a pipeline's nodes, its tables and its event log have their names. */
public final class PipelineQuery {
  private static final String EVENT_LOG = "event_log";

  private final SparkSession session;
  private final PipelineSpec pipeline;
  private final NodeFrames frames;

  public PipelineQuery(SparkSession session, PipelineSpec pipeline) {
    this.session = NodeSessions.open(session, pipeline);
    this.pipeline = pipeline;
    this.frames = new NodeFrames(this.session, pipeline, NodeFrames.Reading.only(notice -> {}));
  }

  /** Only what the query names is opened, so a node that has not run hinders no other query. */
  public Dataset<Row> sql(String query) {
    Set<String> tried = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    try (SqlScope scope = new SqlScope(session)) {
      String resolved =
          SqlTables.replaceEventLog(
              scope.resolve(
                  IdentifierClauses.folded(query),
                  table -> originOf(table.name()),
                  (origin, isStream) -> open(origin)),
              () -> EventLogSql.of(session, pipeline, false));
      while (true) {
        try {
          return scope.run(List.of(resolved));
        } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
          // A statement such as DESCRIBE has its name outside a FROM clause.
          String missing =
              Failures.missingTable(failure)
                  .orElseThrow(
                      () ->
                          Failures.explain(failure, ErrorCode.QUERY_FAILED, "Correct the query."));
          List<String> name = Expressions.nameParts(missing);
          Optional<SourceSpec.Origin> origin = originOf(name);
          if (origin.isEmpty() || name.size() != 1 || !tried.add(missing)) {
            throw new PipelineException(
                ErrorCode.QUERY_FAILED,
                "The pipeline has no node or table named %s.".formatted(missing),
                origin.isPresent()
                    ? "In this statement, put 'pipeline.' before the name."
                    : suggestion(pipeline, missing));
          }
          scope.bind(name.get(0), open(origin.get()));
        }
      }
    }
  }

  static String suggestion(PipelineSpec pipeline, String missing) {
    List<String> known = new ArrayList<>(pipeline.graph().order());
    for (String path : new TreeSet<>(pipeline.names().written().keySet())) {
      pipeline.names().nameOf(path).ifPresent(parts -> known.add(String.join(".", parts)));
    }
    return Suggestions.nearest(missing.replace("`", ""), known)
        .map("Did you mean %s?"::formatted)
        .orElse("Add a node.");
  }

  /** Here a node comes before a table of its name. */
  private Optional<SourceSpec.Origin> originOf(List<String> name) {
    Optional<SourceSpec.Origin> node =
        pipeline.names().node(name).map(found -> new SourceSpec.NodeOutput(found, Map.of(), true));
    if (node.isEmpty() && name.size() == 1 && name.get(0).equalsIgnoreCase(EVENT_LOG)) {
      return Optional.of(
          new SourceSpec.Table(
              pipeline.root().eventLog().toString(), Format.DELTA, Map.of(), List.of()));
    }
    // A query's own paths start where the user stands, as they do in any Spark.
    if (node.isPresent() || name.stream().anyMatch(part -> part.contains("/"))) {
      return node;
    }
    return frames.originOf(name.size() == 1 ? List.of(name.get(0).split("\\.", -1)) : name, "");
  }

  private Dataset<Row> open(SourceSpec.Origin origin) {
    try {
      return frames.read(origin);
    } catch (Exception failure) {
      String what =
          origin instanceof SourceSpec.NodeOutput output
              ? "%s (%s)".formatted(output.node(), pipeline.node(output.node()).location())
              : origin.toString();
      throw new PipelineException(
          ErrorCode.SOURCE_FAILED,
          "Cannot read %s: %s"
              .formatted(what, Failures.explain(failure, ErrorCode.SOURCE_FAILED, "").problem()),
          "Run the pipeline first, with the same --root and --var.",
          failure);
    }
  }
}
