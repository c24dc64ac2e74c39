package io.sluice.run.maintain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.format.delta.history.StreamPosition;
import io.sluice.maintenance.MaintenancePolicy;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.RunTest;
import io.sluice.run.state.RunLock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class StreamPositionsTest extends RunTest {
  private static final String NODES =
      """
      - {name: a, source: {table_name: s}, sinks: [{table_name: a}]}
      - {name: view, source: {node_name: a, as_stream: true, reader_kwargs: {startingVersion: 4}}}
      - {name: b, source: {node_name: view, as_stream: true}, sinks: [{table_name: b}]}
      """;

  @Test
  void aStreamStandsWhereItsLastCompleteBatchEnded() {
    PipelineSpec pipeline = project.withNodes(NODES);
    String checkpoint = pipeline.node("b").writes().get(0).checkpoint().orElseThrow();
    assertThat(positions(pipeline)).containsExactly(new StreamPosition("node 'b'", "id", 4, false));

    planBatch(checkpoint, 0, 7);
    assertThat(positions(pipeline)).containsExactly(new StreamPosition("node 'b'", "id", 0, true));

    project.write(checkpoint + "/commits/0", "v1");
    planBatch(checkpoint, 1, 9);
    planBatch(".sluice/checkpoints/other/x", 0, 2);
    project.write(".sluice/checkpoints/other/x/commits/0", "v1");
    assertThat(positions(pipeline))
        .containsExactly(
            new StreamPosition("node 'b'", "id", 7, false),
            new StreamPosition("the stream of ./.sluice/checkpoints/other/x", "id", 2, false));

    project.write(checkpoint + "/offsets/0", "");
    assertThatThrownBy(() -> positions(pipeline))
        .hasMessageContaining("offsets/0")
        .hasMessageContaining("No data file was vacuumed");
  }

  @Test
  void aBatchOfAnOldVersionHoldsItsFiles() {
    PipelineSpec pipeline =
        project.withNodes(
            """
            - {name: a, source: {table_name: s}, sinks: [{table_name: a}]}
            - {name: old, source: {node_name: a, reader_kwargs: {versionAsOf: 3}}}
            - {name: feed, source: {table_name: a, reader_kwargs: {readChangeFeed: true, startingVersion: 2}}}
            - {name: other, source: {table_name: s, reader_kwargs: {versionAsOf: 1}}}
            """);

    assertThat(positions(pipeline))
        .containsExactlyInAnyOrder(
            new StreamPosition("node 'old'", "id", 4, true),
            new StreamPosition("node 'feed'", "id", 2, false));
  }

  @Test
  @SuppressWarnings("try") // The lock is only held.
  void onlyADryRunGoesOnBesideARun() {
    PipelineSpec pipeline = project.withNodes(NODES);
    try (RunLock lock = RunLock.take(pipeline)) {
      assertThat(maintain(pipeline, true))
          .extracting(Maintenance.Outcome::name)
          .containsExactly("a", "b", "event_log");
      assertThatThrownBy(() -> maintain(pipeline, false)).hasMessageContaining("PIPELINE_BUSY");
    }
  }

  private List<Maintenance.Outcome> maintain(PipelineSpec pipeline, boolean isDryRun) {
    MaintenancePolicy policy =
        new MaintenancePolicy(
            Instant.now(),
            Optional.empty(),
            false,
            MaintenancePolicy.SAFE_AGE,
            Optional.empty(),
            1 << 20,
            isDryRun);
    return new Maintenance(session, pipeline, options, policy).run(name -> {});
  }

  private List<StreamPosition> positions(PipelineSpec pipeline) {
    return new StreamPositions(session, pipeline).of(project.table("a").toString(), "id");
  }

  private void planBatch(String checkpoint, int batch, int version) {
    project.write(checkpoint + "/metadata", "{}");
    project.write(
        checkpoint + "/offsets/" + batch,
        "v1\n{}\n-\n{\"reservoirId\":\"id\",\"reservoirVersion\":%d,\"index\":-1,\"isStartingVersion\":false}"
            .formatted(version));
  }
}
