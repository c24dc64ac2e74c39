package io.sluice.run.exec;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.run.NodeOutcome;
import io.sluice.run.Pipeline;
import io.sluice.run.RunResult;
import io.sluice.run.RunTest;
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
