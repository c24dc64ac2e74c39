package io.sluice.run;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Suggestions;
import io.sluice.spec.Names;
import io.sluice.spec.NodeSink;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.PipelineSpec;
import io.sluice.spec.TargetSpec;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Runs SQL in which a pipeline's nodes, and the named tables that they write, are views. */
public final class PipelineQuery {
  private final Map<String, View> views = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Map<String, Dataset<Row>> openViews = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final SparkSession session;

  private record View(NodeSpec node, Supplier<Dataset<Row>> rows) {}

  public PipelineQuery(SparkSession session, PipelineSpec pipeline) {
    this.session = session;
    NodeFrames frames = new NodeFrames(session, pipeline);
    for (NodeSpec node : pipeline.nodes()) {
      // A node that stores only rejects has no rows to show.
      if (node.sinks().isEmpty() || node.primarySink().isPresent()) {
        views.put(Names.quoted(node.name()), new View(node, () -> frames.output(node)));
      }
    }
    String warehouse = pipeline.root().tables() + "/";
    for (NodeSpec node : pipeline.nodes()) {
      for (NodeSink sink : node.sinks()) {
        for (TargetSpec target : sink.targets()) {
          if (target.path().startsWith(warehouse)) {
            String name = target.path().substring(warehouse.length()).replace('/', '.');
            views.putIfAbsent(Names.quoted(name), new View(node, () -> frames.table(target)));
          }
        }
      }
    }
  }

  /** Opens a view only when Spark misses it, so a node that has not run hinders no other query. */
  public Dataset<Row> sql(String query) {
    Set<String> opened = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    while (true) {
      try {
        return session.sql(query);
      } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
        Optional<String> missing = Failures.missingTable(failure).filter(opened::add);
        if (missing.isEmpty()) {
          throw Failures.explain(failure, ErrorCode.QUERY_FAILED, "Correct the query.");
        }
        open(missing.get());
      }
    }
  }

  private void open(String name) {
    View view = views.get(name);
    if (view == null) {
      throw new PipelineException(
          ErrorCode.QUERY_FAILED,
          "The pipeline has no node or table named %s.".formatted(name),
          Suggestions.nearest(name, views.keySet())
              .map("Did you mean %s?"::formatted)
              .orElse("Add a node to it."));
    }
    try {
      // The steps of a node with no sink may make views of the same names.
      openViews.keySet().forEach(other -> session.sql("DROP VIEW IF EXISTS " + other));
      openViews.put(name, view.rows().get());
      openViews.forEach((each, rows) -> rows.createOrReplaceTempView(each));
    } catch (Exception failure) {
      throw new PipelineException(
          ErrorCode.SOURCE_FAILED,
          "Cannot read %s (%s): %s"
              .formatted(
                  name,
                  view.node().location(),
                  Failures.explain(failure, ErrorCode.SOURCE_FAILED, "").problem()),
          "Run the pipeline first, with the same --root and --var.",
          failure);
    }
  }
}
