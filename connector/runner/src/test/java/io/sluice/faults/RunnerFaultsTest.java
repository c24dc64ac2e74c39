package io.sluice.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.PipelineException;
import io.sluice.faults.Fault.Kind;
import io.sluice.run.LoadOptions;
import io.sluice.run.NodeOutcome;
import io.sluice.run.Pipeline;
import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A run that storage refuses says so, and the next one makes up for it. */
@Tag("slow")
class RunnerFaultsTest {
  private TestPipeline project;
  private Path root;

  @BeforeEach
  void createProject(@TempDir Path folder) {
    project = new TestPipeline(folder);
    root = folder.resolve(".sluice");
    project.write("in/1.json", "{\"id\": 1}");
    project.write(
        "pipeline.yaml",
        """
        name: p
        nodes:
        - name: a
          source: {path: in, format: jsonl, schema: id INT, as_stream: true}
          sinks: [{table_name: a}]
        """);
  }

  /** A file in a folder's place stops root too, which permissions do not. */
  @ParameterizedTest
  @ValueSource(strings = {"system", "system/event_log"})
  void aRunThatCannotKeepItsRecordsDoesNotStart(String blocked) {
    project.write(".sluice/" + blocked, "");

    assertThatThrownBy(this::run)
        .isInstanceOf(PipelineException.class)
        .hasMessageContainingAll("[STORAGE_FAILED]", root.resolve(blocked).toString(), "root");
    assertThat(project.table("a")).doesNotExist();
  }

  @Test
  void aFullDiskFailsTheNodeAndLosesNoRow() throws IOException {
    for (String call : List.of("WRITE checkpoints/.*metadata", "WRITE tables/a/part")) {
      try (Disk disk = Disk.with(root, Kind.FULL.at(call))) {
        assertThat(run().node("a"))
            .isInstanceOfSatisfying(
                NodeOutcome.Failed.class,
                failed ->
                    assertThat(failed.error())
                        .hasMessageContainingAll(
                            "[STORAGE_FAILED]", Kind.FULL.reason(), "free space"));
        assertThat(disk.struck()).isPresent();
      }
    }

    assertThat(run().succeeded()).isTrue();
    assertThat(PlainReader.versions(TestTable.local(project.table("a"))))
        .containsExactly(List.of(1));
  }

  private RunResult run() {
    return Pipeline.load(FaultyFileSystem.SESSION, project.folder(), LoadOptions.defaults())
        .run(RunOptions.defaults());
  }
}
