package io.sluice.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.DefinitionException;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class PipelineApiTest extends RunTest {
  private PipelineBuilder builder() {
    return Pipeline.builder("shop", project.folder().resolve(".sluice"));
  }

  @Test
  void pipelineInCodeHasViewsTablesStreamsAndChanges() {
    inbox
        .write()
        .append(
            TestSpark.values(
                "id, qty, at", "(1, 5, 1), (1, 7, 2), (2, -1, 3), (3, 1, 4), (3, 0, 5)"));
    PipelineBuilder shop = builder();
    shop.table("gold.total")
        .read("doubled")
        .transform("orders", (rows, orders) -> rows.join(orders.select("id"), "id"))
        .sql("SELECT sum(qty) AS qty, '${text}' AS text FROM {df}");
    shop.view("doubled").read("orders").transform(rows -> rows.selectExpr("id", "qty * 2 AS qty"));
    shop.applyChanges("orders", "id").readStream("events").sequenceBy("at").deleteWhere("qty = 0");
    shop.streamingTable("events")
        .readStream(call -> call.session().readStream().format("delta").load(inbox.path()))
        .expectOrQuarantine("counted", "qty >= 0");

    RunResult result = succeed(shop.build(session), options);

    assertThat(result.nodes())
        .extracting(NodeOutcome::node)
        .containsExactly("events", "orders", "doubled", "gold.total");
    assertThat(table("gold/total").rows()).containsExactly("14 ${text}");
    assertThat(table("events_quarantine").ids()).containsExactly(2);
  }

  @Test
  void errorsComeTogetherWithTheLinesOfTheProgram() {
    PipelineBuilder shop = builder();
    int line = new Throwable().getStackTrace()[0].getLineNumber();
    shop.table("a").read("c");
    shop.streamingTable("b").sql("SELECT 1");

    assertThatThrownBy(() -> shop.build(session))
        .isInstanceOf(DefinitionException.class)
        .hasMessageContaining(
            "PipelineApiTest.java:%d: [DEFINITION_INVALID] there is no node named 'c'", line + 1)
        .hasMessageContaining(
            "PipelineApiTest.java:%d: [OPTION_CONFLICT] as_stream is true", line + 2);
  }

  @Test
  void oneNodeRunsAloneAndShowsItsFrames() {
    Pipeline pipeline =
        load(
            """
            - name: a
              source: {name: raw, path: absent, format: csv}
              transformer: {nodes: [{expr: "SELECT id - 2 AS id FROM {df}"}]}
              expectations: [{name: positive, expr: id > 0, action: quarantine}, {name: zero, expr: id = 0}]
              sinks: [{table_name: a, mode: append, metadata: {comment: Some}}]
            - {name: b, source: {node_name: a}, sinks: [{table_name: b, expect_or_fail: {small: id < 2}}]}
            """);
    Map<String, Dataset<Row>> input = Map.of("sources.raw", TestSpark.ids(1, 2, 3));

    NodeExecution.Output tried = pipeline.node("a").namedDfs(input).writeSinks(false).execute();
    assertThat(TestTable.text(tried.stage())).containsExactly("-1", "0", "1");
    assertThat(TestTable.text(tried.output())).containsExactly("1");
    assertThat(TestTable.text(tried.quarantine()))
        .containsExactly("-1 [positive, zero]", "0 [positive]");
    assertThat(tried.writes().get(0).rowsDropped()).isEqualTo(2);
    assertThat(project.folder().resolve(".sluice")).doesNotExist();
    assertThat(pipeline.node("b").execute().writes().get(0).rowsWritten()).isEqualTo(1);

    pipeline.node("a").namedDfs(input).updateTablesMetadata(false).execute();
    assertThat(table("a").<String>detail("description")).isNull();
    pipeline.node("a").namedDfs(input).applyTransformer(false).fullRefresh(true).execute();
    assertThat(table("a").ids()).containsExactly(1, 2, 3);
    assertThat(table("a").<String>detail("description")).isEqualTo("Some");

    assertThatThrownBy(() -> pipeline.node("b").execute())
        .hasMessageContaining("[EXPECTATION_FAILED]")
        .hasMessageContaining("yaml:8: node 'b'");
    assertThatThrownBy(() -> pipeline.node("a").namedDfs(Map.of("raw", TestSpark.ids())))
        .hasMessageContaining("df, sources.raw");
  }
}
