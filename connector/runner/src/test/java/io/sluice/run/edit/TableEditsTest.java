package io.sluice.run.edit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.ErrorCode;
import io.sluice.run.NodeOutcome;
import io.sluice.run.Pipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Edits of how a node fills its table, and of the table's properties. */
@Tag("slow")
class TableEditsTest extends EditTest {
  private static final String BATCH = "{path: sales, format: delta}";
  private static final String NODE = "- {name: n, source: %s, sinks: [{table_name: t, %s}]}\n";

  @Test
  void batchIsRebuiltWhateverItsQuery() {
    String nodes =
        "- {name: n, source: {sql: 'SELECT %s FROM delta.`./sales`'}, sinks: [{table_name: t}]}";
    sell("(1, 'a', 40, 4)");
    succeed(edit(nodes.formatted("id, amt")), options);
    Pipeline edited = edit(nodes.formatted("id, k AS miles"));
    assertThat(edited.plan(options).get(0).changes())
        .containsExactly(
            "column miles added: the rows are rebuilt", "column amt removed: the rows are rebuilt");
    succeed(edited, options);
    assertThat(heard).isEmpty();
    assertThat(rows("t", "*")).containsExactly("1|a");
  }

  @Test
  void overwriteNeitherBecomesNorReplacesAnythingElse() {
    sell("(1, 'a', 40, 4)");
    String merge = "merge_cdc_options: {primary_keys: [id], order_by: amt}";
    for (String[] keeping :
        new String[][] {{"$sales", ""}, {BATCH, "mode: append"}, {BATCH, merge}}) {
      Pipeline accumulating = edit(NODE.formatted(keeping[0], keeping[1]));
      succeed(accumulating, options.fullRefresh());
      Pipeline overwriting = edit(NODE.formatted(BATCH, "").replace("name: n", "name: renamed"));
      assertThat(stopOf(overwriting, options.keepingRows()).error())
          .hasMessageContaining("would now be by an overwrite")
          .hasMessageContaining("'run --refresh full --select renamed'");
      succeed(overwriting, options.fullRefresh());
      assertThat(stopOf(accumulating, options).error())
          .hasMessageContaining("t was filled by an overwrite");
    }
    succeed(edit(NODE.formatted(BATCH, merge)), options.keepingRows());
    assertThat(rows("t", "id")).containsExactly("1");
  }

  @Test
  void streamThatFollowsABatchLeavesTheCheckpointOfAnEarlierOne() {
    String streaming = stream("SELECT id FROM {df}", "");
    String empty = NODE.formatted("{sql: SELECT 1 AS id WHERE false}", "");
    sell("(1, 'a', 40, 4)");
    succeed(edit(streaming), options);
    succeed(edit(empty), options.fullRefresh());
    succeed(edit(streaming), options);
    assertThat(rows("t", "id")).containsExactly("1");
    succeed(edit(empty), options.fullRefresh());
    edit(streaming).node("n").execute();
    succeed(edit(streaming), options);
    assertThat(rows("t", "id")).containsExactly("1");
  }

  @Test
  void tableThatForbidsAResetKeepsItsHistoryOnEveryRoute() {
    String forbids = "metadata.properties: {pipelines.reset.allowed: false}";
    sell("(1, 'a', 40, 4)");
    succeed(edit(NODE.formatted("$sales", forbids)), options);
    String latest = "{data: {id: [9]}, schema: id INT}";
    for (String nodes :
        new String[] {
          NODE.formatted(latest, forbids),
          NODE.formatted(latest, ""),
          NODE.formatted(latest, "mode: append, refresh: full"),
          NODE.formatted("$sales", "refresh: full, checkpoint_path: elsewhere"),
          stream("SELECT id, count(*) AS n FROM {df} GROUP BY id", "mode: complete")
        }) {
      Pipeline edited = edit(nodes);
      assertThat(stopOf(edited, options.keepingRows()).error().code())
          .as(nodes)
          .isEqualTo(ErrorCode.RESET_FORBIDDEN);
      assertThatThrownBy(() -> edited.run(options.fullRefresh()))
          .hasMessageContaining("[RESET_FORBIDDEN]");
      assertThatThrownBy(() -> edited.node("n").execute())
          .hasMessageContaining("[RESET_FORBIDDEN]");
    }
    Pipeline partial = edit(NODE.formatted(latest, "mode: overwrite, replaceWhere: id > 0"));
    assertThat(stopOf(partial, options.keepingRows()).error().code())
        .isEqualTo(ErrorCode.RESET_FORBIDDEN);
    assertThat(rows("t", "id")).containsExactly("1");

    table("outside").write("metadata.properties.pipelines.reset.allowed", "false").append(1);
    assertThat(
            stopOf(edit(NODE.formatted(latest, "").replace(": t,", ": outside,")), options)
                .error()
                .code())
        .isEqualTo(ErrorCode.RESET_FORBIDDEN);
    Pipeline view = edit(NODE.formatted(latest, forbids).replace(": t,", ": view,"));
    succeed(view, options);
    succeed(view, options);
  }

  @Test
  void mergeStopsForAnotherKeyOrSequence() {
    String merge = "merge_cdc_options: {primary_keys: [%s], order_by: %s, scd_type: %d}";
    String all = "SELECT id, k, amt, tax FROM {df}";
    sell("(1, 'a', 40, 4)");
    succeed(edit(stream(all, merge.formatted("id", "amt", 1))), options);
    sell("(1, 'b', 41, 1)");
    for (String nodes :
        new String[] {
          stream(all, merge.formatted("id, k", "amt", 1)),
          stream(all, merge.formatted("id", "tax", 1)),
          stream(all, merge.formatted("id", "amt", 2)),
          stream(all.replace("amt", "tax AS amt"), merge.formatted("id", "amt", 1))
        }) {
      NodeOutcome.Failed stop = stopOf(edit(nodes), options);
      assertThat(stop.error().code()).as(nodes).isEqualTo(ErrorCode.MERGE_STATE_CONFLICT);
      assertThat(stop.error()).hasMessageContaining("'run --refresh full --select n'");
    }
    succeed(
        edit(stream(all.replace("tax", "tax, 1 AS more"), merge.formatted("ID", "AMT", 1))),
        options);
    assertThat(rows("t", "id, k, more")).containsExactly("1|b|1");
  }

  @Test
  void batchThatMergesMayTakeAnotherDayAndJoinAnotherTable() {
    String nodes =
        "- {name: n, source: {sql: 'SELECT %s.id, %d AS day FROM %s delta.`./sales` s WHERE amt ="
            + " %2$d'}, sinks: [{table_name: t, merge_cdc_options: {primary_keys: [id], order_by:"
            + " day}}]}";
    String joined = "range(9) r JOIN";
    sell("(1, 'a', 1, 0), (2, 'a', 2, 0)");
    succeed(edit(nodes.formatted("s", 1, "")), options);
    succeed(edit(nodes.formatted("s", 2, "")), options);
    assertThat(heard).isEmpty();
    assertThat(rows("t", "id, day")).containsExactly("1|1", "2|2");
    assertThat(edit(nodes.formatted("s", 2, joined)).plan(options).get(0).failure()).isEmpty();
    assertThat(stopOf(edit(nodes.formatted("r", 2, joined)), options).error())
        .hasMessageContaining("column id is computed in another way");
  }

  @Test
  void columnThatWasRenamedInTheTableTooIsNoStop() {
    String merge =
        "merge_cdc_options: {primary_keys: [%s], order_by: %s}, metadata.properties:"
            + " {delta.columnMapping.mode: name}";
    sell("(1, 'a', 40, 4)");
    succeed(edit(stream("SELECT id, k, amt FROM {df}", merge.formatted("id", "amt"))), options);
    table("t").sql("ALTER TABLE $t RENAME COLUMN id TO key");
    table("t").sql("ALTER TABLE $t RENAME COLUMN amt TO at");
    sell("(1, 'b', 41, 4)");
    succeed(
        edit(stream("SELECT id AS key, k, amt AS at FROM {df}", merge.formatted("key", "at"))),
        options);
    assertThat(rows("t", "key, k, at")).containsExactly("1|b|41");
  }

  @Test
  void propertyOrRuleThatTheDefinitionSetGoesWithItAndOthersStay() {
    String properties =
        "metadata.properties: {team: a, expect_or_drop.big: tax > 5, delta.appendOnly: true,"
            + " delta.columnMapping.mode: name}";
    sell("(1, 'a', 40, 9), (2, 'a', 40, 1)");
    succeed(edit(stream("SELECT id, tax FROM {df}", properties)), options);
    table("t").sql("ALTER TABLE $t SET TBLPROPERTIES ('by_hand' = 'yes')");
    sell("(3, 'a', 40, 1)");
    Pipeline edited = edit(stream("SELECT id FROM {df}", "metadata.properties: {team: a}"));
    assertThat(edited.plan(options).get(0).changes())
        .contains("property expect_or_drop.big is no longer set: it is removed from t");
    assertThat(edited.plan(options).get(0).failure()).isEmpty();
    succeed(edited, options);
    assertThat(rows("t", "id")).containsExactly("1", "3");
    assertThat(table("t").properties())
        .containsKeys("team", "by_hand", "delta.columnMapping.mode")
        .doesNotContainKeys("expect_or_drop.big", "delta.appendOnly");
    // Also in a refresh, and with no new row.
    succeed(edit(stream("SELECT id FROM {df}", "")), options.fullRefresh());
    assertThat(table("t").properties()).containsKey("by_hand").doesNotContainKey("team");
    succeed(edit(stream("SELECT id FROM {df}", "")), options);
    assertThat(heard).isEmpty();
  }

  @Test
  void editAboveReachesTheStreamBelowInTheSameRun() {
    String nodes =
        """
        - {name: a, source: $sales, transformer: {nodes: [{expr: "SELECT id, k%1$s FROM {df}"}]}, sinks: [{table_name: a}]}
        - name: b
          source: {node_name: a, as_stream: true, drop_duplicates: %2$s}
          sinks: [{table_name: b, format: delta}]
        """;
    sell("(1, 'a', 40, 4)");
    succeed(edit(nodes.formatted("", true)), options);
    sell("(2, 'a', 7, 4)");
    assertThat(stopOf(edit(nodes.formatted(", amt", true)), options).node()).isEqualTo("b");
    succeed(edit(nodes.formatted(", amt", "[id, k]")), options);
    assertThat(rows("b", "id, amt")).containsExactly("1|null", "2|7");
  }

  @Test
  void sinkThatIsAddedToAStreamStopsTheRun() {
    String nodes = "- {name: a, source: $sales, sinks: [{table_name: a}]}\n" + NODE;
    sell("(1, 'a', 40, 4)");
    succeed(edit(nodes.formatted("$sales", "")), options);
    sell("(2, 'a', 40, 4)");
    assertThat(stopOf(edit(nodes.formatted("$sales", "}, {table_name: u")), options).error())
        .hasMessageContaining("'run --refresh full --select n'");
  }

  @Test
  void noRecordHoldsASecret() throws IOException {
    project.write("secrets/db/key", "hunter2hunter2");
    project.write("in/a.csv", "id\n1\n");
    loading = loading.secrets(project.folder().resolve("secrets"));
    String source =
        "{path: in, format: csv, as_stream: true, filter: \"id <>" + " '${secret:db/key}'\"}";
    succeed(edit(NODE.formatted(source, "")), options);
    try (Stream<Path> files = Files.walk(project.folder().resolve(".sluice"))) {
      assertThat(
              files.filter(
                  file ->
                      file.toString().contains("provenance")
                          && Files.isRegularFile(file)
                          && !file.toString().endsWith(".crc")))
          .hasSize(2)
          .allSatisfy(
              file -> assertThat(file).content().contains("./in").doesNotContain("hunter2"));
    }
  }

  @Test
  void folderOfFilesIsJudgedToo() {
    String nodes = "- {name: n, source: %s, sinks: [{path: .sluice/out, format: parquet}]}";
    sell("(1, 'a', 40, 4)");
    succeed(edit(nodes.formatted("$sales")), options);
    assertThat(stopOf(edit(nodes.formatted(BATCH)), options).error())
        .hasMessageContaining("was filled by a stream");
  }

  @Test
  void movedProjectIsNoEditButAnotherRootWouldRepeatItsRows(@TempDir Path elsewhere)
      throws IOException {
    String nodes =
        """
        - name: n
          source: {path: in, format: csv, as_stream: true, schema: id INT, drop_duplicates: true}
          sinks: [{path: out}]
        """;
    project.write("in/a.csv", "id\n1\n");
    succeed(edit(nodes), options);
    FileUtils.copyDirectory(project.folder().toFile(), elsewhere.toFile());
    Pipeline copy = Pipeline.load(session, elsewhere);
    assertThat(copy.plan(options).get(0).changes()).isEmpty();
    succeed(copy, options);
    assertThat(heard).isEmpty();
    Pipeline rerooted = Pipeline.load(session, elsewhere, loading.root(elsewhere.resolve("other")));
    assertThat(stopOf(rerooted, options).error()).hasMessageContaining("add all its rows again");
  }
}
