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
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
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

  /** Each run dies at its first call to the tables after one more commit, and cleans nothing up. */
  @Test
  void batchesThatDieAfterEachCommitAddTheirRowsOnce() {
    project.write("in/1.json", "{\"id\": 1}\n{\"id\": 2}\n{\"id\": -1}");
    project.write(
        "pipeline.yaml",
        """
        name: p
        nodes:
        - name: a
          source: {path: in, format: jsonl, schema: id INT}
          expectations: [{name: positive, expr: id > 0, action: quarantine}]
          sinks: [{table_name: a, mode: append}, {table_name: copy, mode: append}]
        - name: b
          source: {node_name: a}
          expectations: [{name: odd, expr: id % 2 = 1, action: quarantine}]
          sinks: [{table_name: b, mode: append}]
        """);

    for (String table : List.of("a_quarantine", "a", "copy", "b_quarantine", "b")) {
      Path commit = project.table(table).resolve("_delta_log/%020d.json".formatted(0));
      Fault death = new Fault(Kind.CRASH, call -> Files.exists(commit));
      try (Disk disk = Disk.with(root.resolve("tables"), death)) {
        assertThat(run().succeeded()).as("after %s", table).isFalse();
        assertThat(disk.struck()).isPresent();
      }
      if (table.equals("a")) {
        project.write("in/2.json", "{\"id\": 3}\n{\"id\": -2}");
      }
    }

    assertThat(run().succeeded()).isTrue();
    assertThat(Stream.of("a", "copy", "a_quarantine", "b", "b_quarantine"))
        .map(table -> TestTable.local(project.table(table)).ids())
        .containsExactly(
            List.of(1, 2, 3), List.of(1, 2, 3), List.of(-2, -1), List.of(1, 3), List.of(2));
  }

  private RunResult run() {
    return Pipeline.load(FaultyFileSystem.SESSION, project.folder(), LoadOptions.defaults())
        .run(RunOptions.defaults());
  }
}
