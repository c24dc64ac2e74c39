package io.sluice.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.sluice.error.DefinitionException;
import io.sluice.run.NodeOutcome;
import io.sluice.run.PipelineRunner;
import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.PipelineSpec;
import io.sluice.spec.SqlStep;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A folder of SQL files, as a test writes, loads and runs it. */
record SqlProject(TestPipeline files) {
  SqlProject(Path directory) {
    this(new TestPipeline(directory.resolve("p")));
  }

  SqlProject with(String file, String text) {
    files.write(file, text);
    return this;
  }

  PipelineSpec load(Map<String, String> variables) {
    return PipelineLoader.load(
        files.request(
            variables,
            Map.of("SLUICE_SECRET_KAFKA_KEY", "hunter2"),
            LoadRequest.Selection.NONE,
            LoadRequest.SecretSources.NONE));
  }

  PipelineSpec load() {
    return load(Map.of());
  }

  PipelineSpec load(String sql) {
    return with("a.sql", sql).load();
  }

  List<String> errors() {
    return catchThrowableOfType(DefinitionException.class, this::load).problems().stream()
        .map(Object::toString)
        .toList();
  }

  RunResult run(RunOptions options) {
    return new PipelineRunner(TestSpark.session().newSession(), load()).run(options);
  }

  RunResult runWell() {
    RunResult result = run(RunOptions.defaults());
    assertThat(result.nodes()).filteredOn(node -> !(node instanceof NodeOutcome.Done)).isEmpty();
    return result;
  }

  /** With plain Delta. */
  Dataset<Row> table(String folder) {
    return TestSpark.session().read().format("delta").load(files.table(folder).toString());
  }

  List<String> rows(String folder) {
    return table(folder).collectAsList().stream().map(row -> row.mkString(" ")).toList();
  }

  static String sqlOf(NodeSpec node) {
    return ((SqlStep) node.steps().get(0)).statements().get(0);
  }
}
