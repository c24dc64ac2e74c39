package io.sluice.run.exec;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.pipeline.NodeSpec;
import io.sluice.provenance.TargetProvenance;
import io.sluice.run.NodeOutcome;
import io.sluice.run.Pipeline;
import io.sluice.run.RunResult;
import io.sluice.run.RunTest;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A failure that running again does not cure names what does, and that works. */
@Tag("slow")
class RemediesTest extends RunTest {
  private static final String NODE =
      "- {name: %1$s, source: $inbox, expectations: [{name: r, expr: id > 0, %2$s}], sinks:"
          + " [{table_name: %1$s}]}\n";

  @Test
  void aStreamThatIsStuckOnARuleNamesWhatWorks() {
    List<String> names = List.of("action", "tolerance", "refresh");
    Pipeline strict =
        load(String.join("", names.stream().map(n -> NODE.formatted(n, "action: fail")).toList()));
    inbox.write().append(1, -2);
    strict.run(options);
    inbox.write().overwrite(1, 2);

    RunResult stuck = strict.run(options.select("refresh"));
    NodeOutcome.Failed failed = namesRefresh(stuck, "refresh");
    assertThat(failed.error().code()).isEqualTo(ErrorCode.EXPECTATION_FAILED);
    assertThat(failed.error().remedy())
        .contains("even if its rows are corrected upstream", "a tolerance or another action");
    assertThat(failed.writes()).isEmpty();

    succeed(strict, options.select("refresh").fullRefresh());
    assertThat(table("refresh").ids()).containsExactly(1, 2);

    // They get past the bad row, and then meet the overwrite that was to correct it.
    RunResult later =
        load(NODE.formatted("action", "action: quarantine")
                + NODE.formatted("tolerance", "action: fail, tolerance: {abs: 1}"))
            .run(options);
    assertThat(table("action").ids()).containsExactly(1);
    assertThat(table("action").quarantine().ids()).containsExactly(-2);
    assertThat(table("tolerance").ids()).containsExactly(-2, 1);
    assertThat(namesRefresh(later, "action").error().code())
        .isEqualTo(ErrorCode.SOURCE_ROWS_REMOVED);
  }

  @Test
  void aDamagedCheckpointOrALostFileNamesTheRefresh() throws IOException {
    String node =
        "- {name: %1$s, source: {path: inbox, format: delta, as_stream: true, drop_duplicates:"
            + " %2$s}, sinks: [{table_name: %1$s, checkpoint_path: checkpoints/%1$s}]}\n";
    Pipeline pipeline =
        load(
            node.formatted("state", true)
                + node.formatted("offsets", false)
                + node.formatted("vacuumed", false));
    inbox.write().append(1);
    succeed(pipeline, options);
    Path checkpoints = project.folder().resolve("checkpoints");
    try (Stream<Path> files = Files.walk(checkpoints.resolve("state/state"))) {
      files
          .filter(file -> file.toString().contains(".delta"))
          .forEach(file -> FileUtils.deleteQuietly(file.toFile()));
    }
    Files.writeString(checkpoints.resolve("offsets/offsets/0"), "v1\n{");
    Files.deleteIfExists(checkpoints.resolve("offsets/offsets/.0.crc"));
    List<String> kept = inbox.dataFiles();
    inbox.write().append(2);

    RunResult damaged = pipeline.run(options.select("state", "offsets"));
    namesRefresh(damaged, "state");
    namesRefresh(damaged, "offsets");

    List<String> lost = inbox.dataFiles().stream().filter(file -> !kept.contains(file)).toList();
    inbox.write().overwrite(3);
    for (String file : lost) {
      Files.delete(inbox.folder().resolve(file));
    }
    namesRefresh(pipeline.run(options.select("vacuumed")), "vacuumed");

    succeed(pipeline, options.fullRefresh());
    assertThat(table("state").ids()).containsExactly(3);
  }

  @Test
  void aTypeThatTheTableCannotTakeNamesTheRefresh() {
    Pipeline pipeline =
        load(
            "- {name: a, source: {path: in, format: jsonl}, sinks: [{table_name: a, mode:"
                + " append}]}");
    project.write("in/1.json", "{\"id\": [1]}");
    succeed(pipeline, options);
    project.write("in/1.json", "{\"id\": 2}");

    assertThat(namesRefresh(pipeline.run(options), "a").error().code())
        .isEqualTo(ErrorCode.SCHEMA_MISMATCH);

    succeed(pipeline, options.fullRefresh());
    assertThat(table("a").ids()).containsExactly(2);
  }

  @Test
  void anEditThatOnlySparkFindsNamesTheRefresh() throws IOException {
    String nodes =
        """
        - {name: state, source: $inbox, transformer: {nodes: [{expr: "SELECT %s FROM {df}"}]}, sinks: [{table_name: state, mode: complete, checkpoint_path: checkpoints/state}]}
        - {name: sources, sources: [{name: a, path: inbox, format: delta, as_stream: true}%s], transformer: {nodes: [{expr: "SELECT id FROM {sources.a} %s"}]}, sinks: [{table_name: sources, checkpoint_path: checkpoints/sources}]}
        """;
    inbox.write().append(1);
    TestTable.local(project.folder().resolve("other")).write().append(5);
    Pipeline first = load(nodes.formatted("count(*) AS n", "", ""));
    succeed(first, options);
    // As they were stored before tables and checkpoints knew their queries.
    for (NodeSpec node : specOf(first).nodes()) {
      Files.delete(project.folder().resolve("checkpoints/" + node.name() + "/sluice-provenance"));
      TargetProvenance.of(session, node.sinks().get(0).spec())
          .amend(record -> record.keepingOnly(List.of()), List.of());
    }
    inbox.write().append(2);

    RunResult result =
        load(nodes.formatted(
                "count(*) AS n, max(id) AS top",
                ", {name: b, path: other, format: delta, as_stream: true}",
                "UNION ALL SELECT id FROM {sources.b}"))
            .run(options);

    for (String node : List.of("state", "sources")) {
      assertThat(namesRefresh(result, node).error().remedy()).contains("does not fit the query");
    }
  }

  @Test
  void anExpiredVersionNamesTheRefresh() throws IOException {
    Pipeline pipeline = load("- {name: a, source: $inbox, sinks: [{table_name: a}]}");
    inbox.write().append(1);
    succeed(pipeline, options);
    inbox.write().append(2);
    inbox.sql("ALTER TABLE $t SET TBLPROPERTIES ('delta.checkpointInterval' = 1)");
    inbox.sql("INSERT INTO $t SELECT * FROM $t WHERE id = 2");
    for (int version = 0; version < 3; version++) {
      Files.delete(inbox.folder().resolve("_delta_log/%020d.json".formatted(version)));
    }

    assertThat(namesRefresh(pipeline.run(options), "a").error().remedy()).contains("has lost");
  }

  @Test
  void aDamagedMergeStateNamesTheRefresh() throws IOException {
    Pipeline pipeline =
        load(
            "- {name: a, source: {path: in, format: jsonl}, sinks: [{table_name: a,"
                + " merge_cdc_options: {primary_keys: [id], order_by: at, delete_where: at ="
                + " 2}}]}");
    project.write("in/1.json", "{\"id\": 1, \"at\": 1}\n{\"id\": 2, \"at\": 2}");
    succeed(pipeline, options);
    FileUtils.deleteDirectory(project.table("a").resolve("_sluice_cdc").toFile());

    assertThat(namesRefresh(pipeline.run(options), "a").error().code())
        .isEqualTo(ErrorCode.MERGE_STATE_CONFLICT);

    succeed(pipeline, options.fullRefresh());
    assertThat(table("a").ids()).containsExactly(1);
  }

  private static NodeOutcome.Failed namesRefresh(RunResult result, String node) {
    assertThat(result.node(node)).isInstanceOf(NodeOutcome.Failed.class);
    NodeOutcome.Failed failed = (NodeOutcome.Failed) result.node(node);
    assertThat(failed.error().remedy())
        .as("%s", failed)
        .contains("'run --refresh full --select %s'".formatted(node))
        .doesNotContain("run again");
    return failed;
  }
}
