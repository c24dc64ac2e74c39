package io.sluice.run.edit;

import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.run.NodeOutcome;
import io.sluice.run.Pipeline;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Edits of a stream between two runs. */
@Tag("slow")
class StreamEditsTest extends EditTest {
  private static final String SUMS =
      "SELECT k, sum(amt) AS amt, sum(tax) AS tax FROM {df} GROUP BY k";

  @Test
  @Tag("quick")
  void editThatTheStateCannotFollowStopsTheRunBeforeAnyNodeWrites() {
    String nodes =
        "- {name: first, source: $sales, sinks: [{table_name: first}]}\n"
            + stream("%s", "mode: complete");
    sell("(1, 'a', 40, 4)");
    succeed(edit(nodes.formatted(SUMS)), options);
    sell("(2, 'a', 40, 4)");
    String swapped = "SELECT k, sum(tax) AS tax, sum(amt) AS amt FROM {df} GROUP BY k";
    Pipeline edited = edit(nodes.formatted(swapped));
    assertThat(edited.plan(options).get(1).changes())
        .singleElement()
        .asString()
        .endsWith("a run stops");
    NodeOutcome.Failed stop = stopOf(edited, options);
    assertThat(stop.location()).endsWith("pipeline.yaml:4");
    assertThat(stop.error())
        .hasMessageContaining("the aggregates that its aggregation keeps, or their order, changed")
        .hasMessageContaining("'run --refresh full --select n'")
        .hasMessageNotContaining("--keep-rows");
    stopOf(edited, options.keepingRows());
    succeed(edited, options.fullRefresh());
    assertThat(rows("t", "k, amt, tax")).containsExactly("a|80|8");
  }

  @Test
  void eachPartOfTheStateIsJudged() {
    sell("(1, 'a', 40, 4)");
    succeed(edit(stream(SUMS, "mode: complete")), options);
    sell("(2, 'a', 2, 1)");
    for (String query :
        new String[] {
          SUMS.replace("sum(amt)", "sum(amt * 100)"),
          SUMS.replace("{df}", "(SELECT k, amt * 100 AS amt, tax FROM {df})"),
          SUMS.replace(" FROM", ", count(*) AS n FROM"),
          SUMS.replace("BY k", "BY k, id"),
          SUMS.replace("{df}", "(SELECT DISTINCT * FROM {df})")
        }) {
      assertThat(
              stopOf(edit(stream(query, "mode: complete")), options.keepingRows()).error().code())
          .as(query)
          .isEqualTo(ErrorCode.DEFINITION_CHANGED);
    }
    Pipeline filtered =
        edit(stream(SUMS.replace("GROUP", "WHERE amt < 10 GROUP"), "mode: complete"));
    assertThat(stopOf(filtered, options).error())
        .hasMessageContaining("'run --keep-rows --select n'");
    succeed(filtered, options.keepingRows());
    succeed(filtered, options);
    assertThat(heard).isEmpty();
    assertThat(rows("t", "k, amt, tax")).containsExactly("a|42|5");
  }

  @Test
  void editAboveAnAggregationStopsIfSparkMovesItIntoTheState() {
    String query = "SELECT k, %s FROM (" + SUMS + ") WHERE k <> '%s'";
    sell("(1, 'a', 40, 4)");
    succeed(edit(stream(query.formatted("amt, tax", "b"), "mode: complete")), options);
    assertThat(
            stopOf(edit(stream(query.formatted("tax, amt", "b"), "mode: complete")), options)
                .error())
        .hasMessageContaining("or their order, changed");
    assertThat(
            stopOf(edit(stream(query.formatted("amt, tax", "c"), "mode: complete")), options)
                .error())
        .hasMessageContaining("decides which rows its aggregation gets");
  }

  @Test
  void anotherWriterOfASharedTableIsAnotherSource() {
    String nodes =
        """
        - {name: a, source: $sales, sinks: [{table_name: s, shared: true}]}
        - {name: b, source: $sales, sinks: [{table_name: s, shared: true}]}
        - {name: n, source: {node_name: %s, as_stream: true}, sinks: [{table_name: t}]}
        """;
    sell("(1, 'a', 40, 4)");
    succeed(edit(nodes.formatted("a")), options);
    assertThat(stopOf(edit(nodes.formatted("b")), options).error())
        .hasMessageContaining("has read s (writer p.a) so far, and now reads s (writer p.b)");
  }

  @Test
  void editThatIsUndoneBeforeItsFirstBatchAddsNoRowAgain() throws IOException {
    String nodes =
        "- {name: n, source: {path: %s, format: csv, as_stream: true, schema: id INT}, sinks:"
            + " [{table_name: t}]}";
    project.write("old/a.csv", "id\n1\n");
    Files.createDirectory(project.folder().resolve("new"));
    succeed(edit(nodes.formatted("old")), options);
    succeed(edit(nodes.formatted("new")), options.keepingRows());
    assertThat(stopOf(edit(nodes.formatted("old")), options).error().code())
        .isEqualTo(ErrorCode.CHECKPOINT_CONFLICT);
  }

  @Test
  void spellingIsNoEdit() {
    sell("(1, 'a', 40, 4)");
    succeed(edit(stream(SUMS, "mode: complete")), options);
    sell("(2, 'a', 40, 4)");
    String respelt =
        "with S as (select * from {df}) select s.K,  SUM(AMT) amt /* net */, Sum(s.tax) AS TAX from"
            + " s group by 1";
    Pipeline edited = edit(stream(respelt, "mode: complete, metadata: {comment: new}"));
    assertThat(edited.plan(options).get(0).changes()).isEmpty();
    succeed(edited, options);
    assertThat(heard).isEmpty();
    assertThat(rows("t", "k, amt, tax")).containsExactly("a|80|8");
  }

  @Test
  void statelessEditHoldsForNewRowsAndIsSaidOnceAlsoWithoutThem() {
    sell("(1, 'a', 40, 4)");
    succeed(edit(stream("SELECT id, amt, tax FROM {df}", "")), options);
    Pipeline edited =
        edit(
            stream(
                "SELECT id, amt * 2 AS amt, tax, k FROM {df} WHERE id > 2",
                "expect_or_drop.big: amt > 5"));
    assertThat(edited.plan(options).get(0).changes())
        .containsExactlyInAnyOrder(
            "column k added: it holds for new rows",
            "a filter, join or grouping changed: it holds for new rows",
            "the expression of column amt changed: it holds for new rows",
            "rule big added: it holds for new rows");
    succeed(edited, options);
    assertThat(heard).singleElement().asString().contains("'run --refresh full --select n'");
    sell("(2, 'a', 7, 0), (3, 'b', 7, 0), (4, 'b', 1, 0)");
    assertThat(edited.plan(options).get(0).changes()).isEmpty();
    succeed(edited, options);
    assertThat(heard).isEmpty();
    assertThat(rows("t", "id, amt, k")).containsExactly("1|40|null", "3|14|b");
  }

  @Test
  void renamedColumnAndUnfitTypeStop() {
    sell("(1, 'a', 40, 4)");
    succeed(edit(stream("SELECT id, amt, named_struct('x', k) AS s FROM {df}", "")), options);
    sell("(2, 'a', 7, 0)");
    assertThat(
            stopOf(edit(stream("SELECT id, amt, named_struct('y', k) AS s FROM {df}", "")), options)
                .error())
        .hasMessageContaining("column s.x goes and column s.y comes");
    assertThat(stopOf(edit(stream("SELECT id, amt / 3 AS amt FROM {df}", "")), options).error())
        .hasMessageContaining("[SCHEMA_MISMATCH]")
        .hasMessageContaining("--refresh full --select n");
    Pipeline renamed =
        edit(stream("SELECT id, amt AS net, named_struct('x', k) AS s FROM {df}", ""));
    assertThat(stopOf(renamed, options).error())
        .hasMessageContaining("column amt goes and column net comes");
    succeed(renamed, options.keepingRows());
    assertThat(rows("t", "id, amt, net")).containsExactly("1|40|null", "2|null|7");
  }

  @Test
  void columnUnderDeduplicationStopsOnlyIfItIsAKey() {
    String nodes =
        """
        - name: n
          source: {path: sales, format: delta, as_stream: true, selects: [%s], drop_duplicates: %s}
          sinks: [{table_name: %s}]
        """;
    String keyed = nodes.replace("name: n", "name: m");
    sell("(1, 'a', 40, 4)");
    succeed(edit(nodes.formatted("id", true, "t") + keyed.formatted("id", "[id]", "u")), options);
    sell("(1, 'b', 0, 0), (2, 'b', 0, 0)");
    assertThat(
            stopOf(
                    edit(nodes.formatted("id, k", true, "t") + keyed.formatted("id", "[id]", "u")),
                    options)
                .error())
        .hasMessageContaining("the keys of its deduplication changed");
    succeed(
        edit(nodes.formatted("id", true, "t") + keyed.formatted("id, k", "[id]", "u")), options);
    assertThat(rows("u", "id, k")).containsExactly("1|null", "2|b");
  }

  @Test
  void anotherSourceStopsAndKeepsRowsOnlyWhereNoneWouldComeTwice() {
    String nodes = "- {name: n, source: {sql: '%s', as_stream: true}, sinks: [{table_name: t}]}";
    String sales = "SELECT id FROM STREAM(delta.`./sales`)";
    String other = "SELECT id FROM STREAM(delta.`./inbox`)";
    sell("(1, 'a', 40, 4)");
    inbox.write().append(7);
    succeed(edit(nodes.formatted(sales)), options);
    assertThat(
            stopOf(edit(nodes.formatted(sales + " UNION ALL " + other)), options.keepingRows())
                .error())
        .hasMessageContaining("has read ./sales so far, and now reads ./sales and ./inbox");
    Pipeline moved = edit(nodes.formatted(other));
    assertThat(stopOf(moved, options).error()).hasMessageContaining("--keep-rows");
    succeed(moved, options.keepingRows());
    succeed(moved, options);
    assertThat(rows("t", "id")).containsExactly("1", "7");
  }

  @Test
  void landingFolderOfOtherColumnsIsJudgedByItsOwn() {
    String nodes =
        "- {name: n, source: {path: '%s', format: csv, as_stream: true, selects: ['%s AS id']},"
            + " sinks: [{table_name: t}]}";
    project.write("old/a.csv", "x,y\n1,2\n");
    project.write("new/a.csv", "z,y\n3,4\n");
    succeed(edit(nodes.formatted("old", "x")), options);
    succeed(edit(nodes.formatted("old/*.csv", "x")), options);
    Pipeline moved = edit(nodes.formatted("new", "z"));
    assertThat(stopOf(moved, options).error()).hasMessageContaining("has read ./old so far");
    succeed(moved, options.keepingRows());
    assertThat(rows("t", "id")).containsExactly("1", "3");
  }

  @Test
  void editAboveIsJudgedInTheStreamsBelowAndStateOfAStreamWithoutATableToo() {
    String nodes =
        """
        - {name: v, source: $sales, transformer: {nodes: [{expr: "SELECT k, %s AS amt FROM {df}"}]}}
        - name: n
          source: {node_name: v, as_stream: true, drop_duplicates: true}
          expectations: [{name: any, expr: amt > 0}]
        """;
    sell("(1, 'a', 40, 4)");
    succeed(edit(nodes.formatted("amt")), options);
    assertThat(stopOf(edit(nodes.formatted("tax")), options).node()).isEqualTo("n");
  }

  @Test
  void functionIsJudgedByWhatItDoes() {
    int[] factor = {1};
    loading =
        loading.function(
            "total",
            (rows, call) ->
                rows.groupBy("k").agg(expr("sum(amt * %d) AS amt".formatted(factor[0]))));
    Pipeline pipeline =
        edit(
            """
            - {name: first, source: $sales, sinks: [{table_name: first}]}
            - {name: n, source: $sales, transformer: {nodes: [{func_name: total}]}, sinks: [{table_name: t, mode: complete}]}
            """);
    sell("(1, 'a', 40, 4)");
    succeed(pipeline, options);
    succeed(pipeline, options);
    assertThat(heard).isEmpty();
    sell("(2, 'a', 40, 4)");
    factor[0] = 100;
    assertThat(stopOf(pipeline, options).node()).isEqualTo("n");
  }
}
