package io.sluice.frontend.dlt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.sluice.definition.expand.LoadRequest;
import io.sluice.error.DefinitionException;
import io.sluice.frontend.PipelineLoader;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.pipeline.SqlStep;
import io.sluice.run.NodeOutcome;
import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import io.sluice.run.command.PipelineRunner;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A folder of SQL files, as a test writes, loads and runs it. */
public record SqlProject(TestPipeline files) {
  public SqlProject(Path directory) {
    this(new TestPipeline(directory.resolve("p")));
  }

  public SqlProject with(String file, String text) {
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

  public PipelineSpec load() {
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

  public RunResult run(RunOptions options) {
    return new PipelineRunner(TestSpark.session().newSession(), load()).run(options);
  }

  public RunResult runWell() {
    RunResult result = run(RunOptions.defaults());
    assertThat(result.nodes()).filteredOn(node -> !(node instanceof NodeOutcome.Done)).isEmpty();
    return result;
  }

  /** With plain Delta. */
  Dataset<Row> table(String folder) {
    return TestSpark.session().read().format("delta").load(files.table(folder).toString());
  }

  public List<String> rows(String folder) {
    return table(folder).collectAsList().stream().map(row -> row.mkString(" ")).toList();
  }

  static String sqlOf(NodeSpec node) {
    return ((SqlStep) node.steps().get(0)).statements().get(0);
  }
}
