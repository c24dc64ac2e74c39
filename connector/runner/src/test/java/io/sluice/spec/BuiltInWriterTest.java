package io.sluice.spec;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.pipeline.NodeSink;
import io.sluice.testing.TestPlumber;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BuiltInWriterTest {
  /** In pieces, so that renaming a package in all files cannot change it. */
  private static final String STORED = String.join(".", "io", "sluice", "run", "");

  @Test
  void storedStateKnowsTheSinksByTheirReleasedNames(@TempDir Path folder) {
    TestPlumber project = TestPlumber.in(folder);
    project.write("rules.yaml", "a > 0: {name: positive}\n");
    project.actions(
        """
        - {name: in, type: load, target: v_in, readMode: stream, source: {type: delta, table: raw}}
        - {name: q, type: transform, transform_type: data_quality, source: v_in, target: v, expectations_file: rules.yaml, mode: quarantine, quarantine: {dlq_table: dlq, source_table: t}}
        """);

    assertThat(project.load().nodes().stream().flatMap(node -> node.sinks().stream()))
        .extracting(NodeSink::key)
        .containsExactlyInAnyOrder(
            "p.v.rules to " + STORED + "DeadLetters$Rejected",
            "p.v.fixes to " + STORED + "DeadLetters$Outbox");
    assertThat(BuiltInWriter.DISCARD.id()).isEqualTo(STORED + "Discard");
  }
}
