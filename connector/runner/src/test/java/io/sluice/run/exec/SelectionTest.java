package io.sluice.run.exec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.RunOptions;
import io.sluice.testing.TestPipeline;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SelectionTest {
  private PipelineSpec pipeline;

  @BeforeEach
  void load(@TempDir Path folder) {
    pipeline =
        new TestPipeline(folder)
            .withNodes(
                """
                - {name: a, source: {table_name: s}, tags: [raw, b]}
                - {name: b, source: {node_name: a}, execution_task_name: silver}
                - {name: c, source: {node_name: b}}
                - {name: test, source: {node_name: c}, on_request: true}
                - {name: python, unavailable: Python cannot run here., tags: [raw]}
                - {name: d, source: {node_name: python, as_stream: true}}
                """);
  }

  @ParameterizedTest
  @CsvSource({
    "b, b",
    "*b, a b",
    "b*, b c",
    "*b*, a b c",
    "raw, a python",
    "silver, b",
    "node-c a, a c",
    "test, test",
    "*, a b c python d"
  })
  void patternsAreAUnionOfNodesTasksAndTags(String patterns, String nodes) {
    assertThat(Selection.of(pipeline, RunOptions.defaults().select(patterns.split(" ", -1))))
        .containsExactlyInAnyOrder(nodes.split(" ", -1));
  }

  @Test
  void testsComeWithTheirNodeAndWhatCannotRunIsRefusedOnlyIfNeeded() {
    RunOptions options = RunOptions.defaults();
    assertThat(Selection.runnable(pipeline, options.select("c").includingTests()))
        .containsExactlyInAnyOrder("c", "test");
    assertThatThrownBy(() -> Selection.runnable(pipeline, options.select("d")))
        .hasMessageContaining("yaml:7: [UNSUPPORTED] Python cannot run here.");
    assertThatThrownBy(() -> Selection.of(pipeline, options.select("silvr*")))
        .hasMessageContaining("Did you mean 'silver'?");
  }
}
