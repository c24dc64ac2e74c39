package io.sluice.frontend.dlt;

import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.sluice.definition.LoadRequest;
import io.sluice.error.DefinitionException;
import io.sluice.frontend.PipelineLoader;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.pipeline.SqlStep;
import io.sluice.testing.TestPipeline;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A folder of SQL files, as a test writes and loads it. */
public class SqlProject {
  private final TestPipeline files;

  public SqlProject(Path directory) {
    this.files = new TestPipeline(directory.resolve("p"));
  }

  public TestPipeline files() {
    return files;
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
            LoadRequest.SecretSources.NONE),
        Map.of());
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

  static String sqlOf(NodeSpec node) {
    return ((SqlStep) node.steps().get(0)).statements().get(0);
  }
}
