package io.sluice.run.edit;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.run.NodeOutcome;
import io.sluice.run.Pipeline;
import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import io.sluice.run.RunTest;
import java.util.List;

/** A project with a table "sales", whose pipeline a test edits. */
abstract class EditTest extends RunTest {
  /** Rows of (id, k, amt, tax). */
  void sell(String values) {
    session
        .sql("SELECT * FROM VALUES %s AS sales(id, k, amt, tax)".formatted(values))
        .coalesce(1)
        .write()
        .format("pipeline")
        .mode("append")
        .save(project.folder().resolve("sales").toString());
  }

  Pipeline edit(String nodes) {
    return load(nodes.replace("$sales", "{path: sales, format: delta, as_stream: true}"));
  }

  /** Node n, which streams the sales into table t. */
  static String stream(String query, String sink) {
    return "- {name: n, source: $sales, transformer: {nodes: [{expr: \"%s\"}]}, sinks: [{table_name: t, %s}]}\n"
        .formatted(query, sink);
  }

  /** The first failure of a run that must stop with no file of a table or checkpoint changed. */
  NodeOutcome.Failed stopOf(Pipeline pipeline, RunOptions how) {
    List<String> before = storedFiles();
    RunResult result = pipeline.run(how);
    assertThat(result.nodes())
        .as("%s", result)
        .allMatch(
            node -> node instanceof NodeOutcome.Failed || node instanceof NodeOutcome.Skipped);
    assertThat(storedFiles()).isEqualTo(before);
    return (NodeOutcome.Failed)
        result.nodes().stream()
            .filter(NodeOutcome.Failed.class::isInstance)
            .findFirst()
            .orElseThrow();
  }
}
