package io.sluice.run.tables;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.run.NodeOutcome;
import io.sluice.run.Pipeline;
import io.sluice.run.RunResult;
import io.sluice.run.state.RunState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class RenamingTest extends TablesTest {
  @Test
  void streamAndThoseBelowItGoOnAlsoAfterARenameThatWasCutShort() throws IOException {
    String nodes =
        """
        - name: %1$s
          source: $inbox
          expectations: [{name: small, expr: id < 10, action: quarantine}]
          sinks: [{table_name: %1$s}]
        - {name: below, source: {node_name: %1$s, as_stream: true}, sinks: [{table_name: below}]}
        """;
    receive(1, 20);
    succeed(load(nodes.formatted("raw")), options);
    receive(2, 30);
    Pipeline renamed = load(nodes.formatted("bronze"));

    // The run state is replaced late, by way of this name.
    Path obstacle = Files.createDirectories(RunState.fileOf(specOf(renamed), ".json.next"));
    Path inside = Files.createFile(obstacle.resolve("file"));
    assertThatThrownBy(() -> rename(renamed, "raw", "bronze"))
        .hasMessageContaining("STORAGE_FAILED");
    Files.delete(inside);
    Files.delete(obstacle);
    assertRefused(
        ErrorCode.STATE_INVALID, "'tables rename raw bronze'", () -> renamed.run(options));
    assertThat(rename(renamed, "raw", "bronze"))
        .singleElement()
        .asString()
        .contains("moved raw to bronze");
    assertThat(rename(renamed, "raw", "bronze"))
        .singleElement()
        .asString()
        .contains("nothing is left");
    succeed(renamed, options);

    assertThat(heard).isEmpty();
    assertThat(project.table("").toFile().list())
        .containsOnly("bronze", "bronze_quarantine", "below");
    assertThat(rows("bronze", "id")).containsExactly("1", "2");
    assertThat(rows("bronze_quarantine", "id")).containsExactly("20", "30");
    assertThat(rows("below", "id")).containsExactly("1", "2");
    renamed.reset(options.select("bronze"));
    assertThat(project.table("bronze_quarantine")).doesNotExist();
  }

  @Test
  void dltTablesKeepTheirFlowsAndTheirMergesTombstones() {
    String sql =
        """
        CREATE OR REFRESH STREAMING TABLE %1$s AS SELECT * FROM STREAM(delta.`%4$s`);
        CREATE OR REFRESH STREAMING TABLE %2$s;
        CREATE FLOW %3$s AS AUTO CDC INTO %2$s
        FROM (SELECT id %% 10 AS k, id AS seq FROM STREAM(%1$s))
        KEYS (k) APPLY AS DELETE WHEN seq > 90 SEQUENCE BY seq;
        """;
    Function<List<String>, Pipeline> named =
        names -> {
          Path source = project.folder().resolve("inbox");
          project.write("p.sql", sql.formatted(names.get(0), names.get(1), names.get(2), source));
          return Pipeline.load(session, project.folder().resolve("p.sql"), loading);
        };
    receive(11, 12, 91);
    succeed(named.apply(List.of("events", "dim", "changes")), options);
    receive(21, 22);

    Pipeline tables = named.apply(List.of("bronze", "current", "changes"));
    rename(tables, "events", "bronze");
    rename(tables, "dim", "current");
    Pipeline flow = named.apply(List.of("bronze", "current", "upserts"));
    rename(flow, "changes", "upserts");
    RunResult result = succeed(flow, options);

    assertThat(heard).isEmpty();
    assertThat(result.nodes())
        .flatMap(NodeOutcome::writes)
        .extracting(WriteResult::rowsIn)
        .containsExactly(2L, 2L);
    assertThat(rows("bronze", "id")).containsExactly("11", "12", "21", "22", "91");
    assertThat(rows("current", "k, seq")).containsExactly("2|22");
  }

  @Test
  void unfinishedRunIsCompletedUnderANewPipelineNameAndTableName() {
    String nodes =
        """
        - {name: %1$s, source: {path: inbox, format: delta}, sinks: [{table_name: %1$s, mode: append}]}
        - {name: b, source: {node_name: %1$s}, transformer: {nodes: [{expr: "SELECT %2$s FROM {df}"}]}, sinks: [{table_name: b, mode: append}]}
        """;
    receive(1);
    assertThat(load("p", nodes.formatted("a", "nope")).run(options).succeeded()).isFalse();

    Pipeline successor = load("q", nodes.formatted("a", "id"));
    assertRefused(ErrorCode.STATE_INVALID, "unfinished", () -> adopt(successor, "a"));
    adopt(successor);
    Pipeline renamed = load("q", nodes.formatted("c", "id"));
    rename(renamed, "a", "c");
    succeed(renamed, options);

    assertThat(rows("c", "id")).containsExactly("1");
    assertThat(rows("b", "id")).containsExactly("1");
  }

  @Test
  void droppedTableThatComesBackGetsTheRowsOfItsUnfinishedRun() {
    String node =
        "- {name: a, source: {path: inbox, format: delta}, sinks: [{table_name: a, mode:"
            + " append}]}\n";
    String broken = "- {name: x, source: {path: absent, format: csv}}\n";
    receive(1);
    assertThat(load(node + broken).run(options).succeeded()).isFalse();

    drop(load(broken), "a");
    succeed(load(node), options);

    assertThat(rows("a", "id")).containsExactly("1");
  }

  @Test
  void sharedTableMovesWithItsWriters() {
    String nodes =
        """
        - {name: east, source: $inbox, sinks: [{table_name: %1$s, shared: true}]}
        - {name: west, source: {data: {id: [7]}}, sinks: [{table_name: %1$s, shared: true}]}
        """;
    receive(1);
    succeed(load(nodes.formatted("t")), options);
    receive(2);
    Pipeline renamed = load(nodes.formatted("u"));
    rename(renamed, "t", "u");
    succeed(renamed, options);

    assertThat(heard).isEmpty();
    assertThat(rows("u", "id")).containsExactly("1", "2", "7");
  }

  @Test
  void tableThatARunHasBuiltUnderTheNewNameGivesWayOnceItIsReset() {
    String node =
        "- {name: n, source: {data: {id: [%d]}}, sinks: [{table_name: %s, mode: append}]}\n";
    succeed(load(node.formatted(1, "old")), options);
    Pipeline renamed = load(node.formatted(2, "new"));
    succeed(renamed, options);

    assertRefused(ErrorCode.TARGET_EXISTS, "--select n'", () -> rename(renamed, "old", "new"));
    renamed.reset(options.dropping());
    rename(renamed, "old", "new");
    succeed(renamed, options);

    assertThat(rows("new", "id")).containsExactly("1", "2");
  }

  @Test
  void batchesAndFoldersMoveAndWhatCannotIsRefused() {
    String nodes =
        """
        - {name: first, source: {data: {id: [1]}}, sinks: [{table_name: %s, once: true}, {table_name: copy}]}
        - {name: files, source: $inbox, sinks: [{path: %s, format: json}]}
        - {name: %s, source: {data: {id: [1]}}, sinks: [{table_name: t, shared: true}]}
        - {name: log, source: {table_name: %1$s}, sinks: [{table_name: log, mode: append}]}
        """;
    receive(1);
    Pipeline first = load(nodes.formatted("seed", "out", "west"));
    succeed(first, options);
    assertRefused(ErrorCode.OPTION_CONFLICT, "still writes", () -> rename(first, "seed", "copy"));
    receive(2);

    Pipeline writer = load(nodes.formatted("start", "export", "north"));
    assertRefused(
        ErrorCode.SHARING_CONFLICT,
        "shared.writer_id: p.west",
        () -> rename(writer, "west", "north"));
    Pipeline renamed = load(nodes.formatted("start", "export", "west"));
    forgetInventory(renamed);
    assertRefused(ErrorCode.TARGET_EXISTS, "copy exists", () -> rename(renamed, "seed", "copy"));
    assertRefused(ErrorCode.TARGET_MISSING, "sead", () -> rename(renamed, "sead", "start"));
    rename(renamed, "seed", "start");
    rename(renamed, "./out", "./export");
    succeed(renamed, options);

    assertThat(heard).isEmpty();
    assertThat(rows("start", "id")).containsExactly("1");
    assertThat(session.read().json(project.folder().resolve("export").toString()).count())
        .isEqualTo(2);
  }
}
