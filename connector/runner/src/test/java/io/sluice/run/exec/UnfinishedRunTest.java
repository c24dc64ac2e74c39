package io.sluice.run.exec;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.run.NodeOutcome;
import io.sluice.run.NodePlan;
import io.sluice.run.Pipeline;
import io.sluice.run.RunListener;
import io.sluice.run.RunResult;
import io.sluice.run.resume.WorkTransfers;
import io.sluice.testing.TestPipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The next run completes one that failed. Plain files are the sinks where a table adds nothing. */
@Tag("slow")
class UnfinishedRunTest extends FailedRunTest {
  @Test
  @Tag("quick")
  void aReaderGetsTheRowsThatItMissed() throws IOException {
    arrive("1", 1, 2);
    fail(A + reader("b", "SELECT nope FROM {df}"), "b");
    assertThat(heard).anyMatch(text -> text.startsWith("b: the rows of 1 run of 'a' are kept"));

    Files.delete(project.folder().resolve("in/1.json"));
    arrive("2", 3);
    Pipeline mended = load(A + reader("b", "SELECT * FROM {df}"));
    List<NodePlan> plan = mended.plan(options);
    assertThat(plan.get(0).notices()).anyMatch(text -> text.contains("last run is unfinished"));
    assertThat(plan.get(1).notices()).anyMatch(text -> text.contains("1 run of 'a' are kept"));
    succeed(mended, options);
    assertThat(ids("a")).containsExactly(1, 2, 3);
    assertThat(ids("b")).containsExactly(1, 2, 3);
    assertThat(project.folder().resolve(".sluice/system/state"))
        .isDirectoryNotContaining("glob:**.{rows,unfinished}");

    succeed(mended, options);
    assertThat(ids("b")).containsExactly(1, 2, 3, 3);
  }

  @Test
  void aNodeThatAlwaysFailsKeepsNoNewInputOutAndDoublesNone() {
    String nodes =
        A
            + BROKEN
            + reader("stamped", "WITH t AS (SELECT id, now() AS at FROM {df}) SELECT id FROM t")
            + reader("counted", "SELECT int(count(*)) AS id FROM {df}")
            + node("distinct", FILES, "SELECT DISTINCT id FROM {df}")
            + node("clock", FILES, "SELECT id FROM {df} WHERE now() IS NOT NULL")
            + node("loaded", FILES, "SELECT id, now() AS at, current_date() AS day FROM {df}")
            + "- {name: last, source: {node_name: a}, sinks: [{table_name: last, format:"
            + " parquet}]}\n";
    arrive("1", 1, 2);
    fail(nodes, "x");
    fail(nodes, "x");
    assertThat(heard)
        .contains("a: an unfinished run has committed this input, so it is not added again");
    assertThat(ids("clock")).containsExactly(1, 2);
    arrive("2", 2);
    fail(nodes, "x");
    assertThat(heard)
        .anyMatch(text -> text.matches("clock: it leaves out the rows.*reads the clock"));

    assertThat(ids("a")).containsExactly(1, 2, 2);
    assertThat(ids("stamped")).containsExactly(1, 2, 2);
    assertThat(ids("loaded")).containsExactly(1, 2, 2);
    assertThat(ids("last")).containsExactly(1, 2, 2);
    assertThat(ids("counted")).containsExactly(1, 2);
    assertThat(ids("distinct")).containsExactly(1, 2);
    assertThat(ids("clock")).containsExactly(1, 2, 2);
  }

  @Test
  void aProjectThatHasMovedKnowsItsFiles() throws IOException {
    arrive("1", 1);
    fail(A + BROKEN, "x");
    Path moved = project.folder().resolveSibling("moved");
    Files.move(project.folder(), moved);
    project = new TestPipeline(moved);
    arrive("2", 2);

    succeed(load(A), options);

    assertThat(ids("a")).containsExactly(1, 2);
  }

  @Test
  void aRenamedReaderMergesWhatItMissedInTheOrderOfArrival() {
    String merge =
        """
        - name: %s
          source: {node_name: a}
          transformer: {nodes: [{expr: "SELECT 0 AS k, %s FROM {df}"}]}
          sinks: [{table_name: m, merge_cdc_options: {primary_keys: [k]}}]
        """;
    arrive("1", 9);
    fail(A + merge.formatted("b", "nope"), "b");
    arrive("2", 1);
    fail(A + merge.formatted("b", "nope"), "b");

    RunResult result = succeed(load(A + merge.formatted("c", "id")), options.select("c"));

    assertThat(result.node("c").writes()).singleElement().extracting("rowsIn").isEqualTo(2L);
    assertThat(table("m").ids()).containsExactly(1);
  }

  @Test
  void theWorkFollowsATableThatMovesWithItsNode() throws IOException {
    arrive("1", 1);
    fail(A + reader("b", "SELECT nope FROM {df}"), "b");
    String before = specOf(load(A)).node("a").sinks().get(0).key();
    Pipeline renamed =
        load(
            node("c", FILES, "SELECT * FROM {df}")
                + node("b", "{node_name: c}", "SELECT * FROM {df}"));
    Files.move(project.table("a"), project.table("c"));
    new WorkTransfers(specOf(renamed))
        .moved(before, specOf(renamed).node("c").sinks().get(0).key());

    succeed(renamed, options);

    assertThat(List.of("c", "b")).map(this::ids).containsOnly(List.of(1));
  }

  @Test
  void onlyTheMissingWriteIsCompleted() {
    String nodes =
        """
        - name: a
          source: %s
          sinks:
          - {table_name: a, format: parquet, mode: append}
          - {table_name: strict, format: parquet, mode: append, expectations: [{name: r, expr: id < 2, action: %s}]}
        """;
    arrive("1", 1, 2);
    fail(nodes.formatted(FILES, "fail"), "a");
    arrive("2", 0);
    fail(nodes.formatted(FILES, "fail"), "a");

    succeed(load(nodes.formatted(FILES, "drop")), options);

    assertThat(ids("a")).containsExactly(0, 1, 2);
    assertThat(ids("strict")).containsExactly(0, 1);
  }

  @Test
  void aSinkThatOverwritesGetsAllRowsBesideOneThatGetsTheNew() {
    String node =
        "- {name: %1$s, source: %2$s, sinks: [{table_name: %1$s, format: parquet, mode: %3$s},"
            + " {table_name: %1$s2, format: parquet, mode: %4$s}]}\n";
    String nodes =
        node.formatted("a", FILES, "append", "overwrite")
            + node.formatted("o", FILES, "overwrite", "append")
            + reader("b", "SELECT * FROM {df}");
    arrive("1", 1);
    fail(nodes + BROKEN, "x");
    arrive("2", 2);

    succeed(load(nodes), options);

    assertThat(List.of("a", "a2", "o", "o2", "b")).map(this::ids).containsOnly(List.of(1, 2));
  }

  @Test
  void aContinuousRunHandsOverEachPassOfAMerge() throws Exception {
    String merge =
        "- {name: %1$s, source: {node_name: %2$s}, sinks: [{table_name: %1$s, merge_cdc_options:"
            + " {primary_keys: [id]}}]}\n";
    Pipeline pipeline =
        load(
            "- {name: s, source: $inbox, sinks: [{table_name: s}]}\n"
                + merge.formatted("a", "s")
                + reader("once", "SELECT * FROM {df}")
                + merge.formatted("b", "a"));
    BlockingQueue<NodeOutcome> passes = new LinkedBlockingQueue<>();
    RunListener listener =
        new RunListener() {
          @Override
          public void finished(NodeOutcome outcome) {
            if (outcome.node().equals("b")) {
              passes.add(outcome);
            }
          }
        };
    inbox.write().append(1);
    Future<RunResult> run =
        CompletableFuture.supplyAsync(() -> pipeline.run(options.continuous().listener(listener)));
    try {
      assertThat(passes.poll(2, TimeUnit.MINUTES)).isInstanceOf(NodeOutcome.Done.class);
      inbox.write().append(2);
      assertThat(passes.poll(2, TimeUnit.MINUTES)).isInstanceOf(NodeOutcome.Done.class);
    } finally {
      pipeline.stop();
    }

    assertThat(run.get().succeeded()).isTrue();
    assertThat(table("b").ids()).containsExactly(1, 2);
    assertThat(ids("once")).containsExactly(1);
    assertThat(project.folder().resolve(".sluice/system/state"))
        .isDirectoryNotContaining("glob:**.{rows,unfinished}");
  }

  @Test
  void aRefreshOrRemovalForgetsWhatAReaderMissed() {
    String picky =
        reader("%s", "SELECT * FROM {df}")
            .replace("sinks:", "expectations: [{name: r, expr: id < 2, action: %s}], sinks:")
            .replaceFirst("table_name: %s", "table_name: %1\\$s");
    String gone = reader("gone", "SELECT nope FROM {df}");
    arrive("1", 1, 2);
    RunResult result = fail(A + picky.formatted("b", "fail") + gone, "b", "gone");
    assertThat(((NodeOutcome.Failed) result.node("b")).error().remedy())
        .contains("same rows of 'a' again", "'run --refresh full --select b'");

    Pipeline pipeline = load(A + picky.formatted("b", "warn"));
    succeed(pipeline, options.select("b").fullRefresh());
    assertThat(heard).anyMatch(text -> text.contains("that 'gone' had missed are forgotten"));
    arrive("2", 3);
    succeed(pipeline, options);

    assertThat(ids("b")).containsExactly(1, 2, 3);
  }

  @Test
  void missedRowsLackOnlyTheValuesOfAColumnThatCameLater() {
    String b = reader("b", "SELECT coalesce(twice, id) AS id FROM {df}");
    arrive("1", 1);
    fail(A + b, "b");
    arrive("1", 10);

    succeed(
        load(
            A.replace("SELECT *", "SELECT id, 2 * id AS twice")
                    .replace("format: parquet, ", "")
                    .replace("table_name: a", "table_name: wider")
                + b),
        options);

    assertThat(ids("b")).containsExactly(1, 20);
  }

  @Test
  void nodesThatAreExecutedAloneCompleteTheRunToo() {
    arrive("1", 1);
    fail(A + reader("b", "SELECT nope FROM {df}"), "b");
    arrive("2", 2);
    Pipeline pipeline = load(A + reader("b", "SELECT * FROM {df}"));

    pipeline.node("a").execute();
    pipeline.node("b").execute();

    assertThat(ids("a")).containsExactly(1, 2);
    assertThat(ids("b")).containsExactly(1, 2);
  }
}
