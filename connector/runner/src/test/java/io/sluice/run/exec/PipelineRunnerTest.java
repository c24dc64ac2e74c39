package io.sluice.run.exec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.ErrorCode;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.NodeOutcome;
import io.sluice.run.RunOptions;
import io.sluice.run.command.PipelineRunner;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class PipelineRunnerTest {
  // A session of its own for each test, because a query leaves its views behind.
  private final SparkSession session = TestSpark.session().newSession();
  private TestPipeline project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new TestPipeline(directory.resolve("my [project]"));
  }

  @Test
  void sharedNodeIsItsOwnRowsAndItsTableIsEveryones() {
    PipelineSpec pipeline =
        project.withNodes(
            """
            - name: joined
              sources: [{node_name: east}, {name: all, table_name: raw.orders}]
              transformer:
                nodes:
                - expr: SELECT * FROM {df} UNION ALL SELECT * FROM {nodes.doubled}
                - expr: SELECT {df}.*, (SELECT count(*) FROM {sources.all}) AS n, '{df}' AS t FROM {df}
              sinks: [{table_name: out}]
            - name: doubled
              source: {node_name: west}
              transformer: {nodes: [{expr: "SELECT id * 2 AS id FROM {df}"}]}
            - name: east
              transformer: {nodes: [{expr: SELECT 1 AS id}]}
              sinks: [{table_name: raw.orders, shared: {writer_id: "it's east"}}]
            - name: west
              transformer: {nodes: [{expr: SELECT 2 AS id}]}
              sinks: [{table_name: raw.orders, shared: true}]
            """);

    assertThat(run(pipeline)).hasOnlyElementsOfType(NodeOutcome.Done.class);

    assertThat(stored("out")).containsExactlyInAnyOrder("1|2|{df}", "4|2|{df}");
    PipelineQuery query = new PipelineQuery(session, pipeline);
    assertThat(text(query.sql("SELECT * FROM WEST, doubled"))).containsExactly("2|4");
    assertThat(text(query.sql("SELECT * FROM `raw.orders`")))
        .containsExactlyInAnyOrder("it's east|1", "p.west|2");
    assertThat(text(query.sql("SELECT raw.orders.id FROM raw.orders VERSION AS OF 1 AS orders")))
        .containsExactlyInAnyOrder("1", "2");
    assertThat(text(query.sql("DESCRIBE west"))).containsExactly("id|int|null");
    assertThatThrownBy(() -> query.sql("SELECT * FROM raw.order"))
        .hasMessageContaining("Did you mean raw.orders?");
  }

  @Test
  void writerColumnIsFoundWhereverTheTableHasIt() {
    PipelineSpec pipeline =
        project.withNodes(
            """
            - name: east
              transformer: {nodes: [{expr: SELECT 'x' AS sku}]}
              sinks: [{table_name: orders, shared: true, schema: "sku STRING, _pipeline_writer STRING"}]
            """);

    assertThat(run(pipeline)).hasOnlyElementsOfType(NodeOutcome.Done.class);

    assertThat(text(new PipelineQuery(session, pipeline).sql("SELECT * FROM east")))
        .containsExactly("x");
  }

  @Test
  @Tag("quick")
  void everySinkGetsTheSameRowsAndRejectsAreKeptOnce() {
    List<NodeOutcome> outcomes =
        run(
            project.withNodes(
                """
                - name: a
                  transformer: {nodes: [{expr: "SELECT id, reflect('java.util.UUID', 'randomUUID') AS u FROM range(3)"}]}
                  expectations: [{name: positive, expr: id > 0, action: quarantine}]
                  sinks: [{table_name: one}, {table_name: two}, {table_name: bad, is_quarantine: true}]
                """));

    assertThat(outcomes.get(0).writes().get(0).rowsQuarantined()).isEqualTo(1);
    assertThat(stored("one")).hasSize(2).containsExactlyInAnyOrderElementsOf(stored("two"));
    assertThat(stored("bad")).singleElement().asString().startsWith("0|");
    assertThat(project.table("two_quarantine")).doesNotExist();
  }

  @Test
  @Tag("quick")
  void failureNamesItsLineAndSkipsEveryNodeBelow() {
    PipelineSpec pipeline =
        project.withNodes(
            """
            - name: strict
              transformer: {nodes: [{expr: SELECT -1 AS id}]}
              sinks: [{table_name: strict, expect_or_fail: {positive: id > 0}}]
            - {name: child, source: {node_name: strict}}
            - {name: grandchild, source: {node_name: child}, sinks: [{table_name: below}]}
            - name: typo
              transformer: {nodes: [{expr: SELECT * FROM strikt}]}
            """);

    List<NodeOutcome> outcomes = run(pipeline);

    NodeOutcome.Failed strict = (NodeOutcome.Failed) outcomes.get(0);
    assertThat(strict.error().code()).isEqualTo(ErrorCode.EXPECTATION_FAILED);
    assertThat(strict.location()).endsWith("pipeline.yaml:5");
    assertThat(outcomes.get(2)).isEqualTo(new NodeOutcome.Skipped("grandchild", "strict"));
    assertThat(((NodeOutcome.Failed) outcomes.get(3)).error())
        .hasMessageContaining("Did you mean strict?");
    assertThatThrownBy(() -> new PipelineQuery(session, pipeline).sql("SELECT * FROM grandchild"))
        .hasMessageContaining("Run the pipeline first");
  }

  @Test
  void viewsOfAStepEndWithIt() {
    PipelineSpec pipeline =
        project.withNodes(
            """
            - name: one
              transformer: {nodes: [{expr: SELECT 1 AS id}]}
            - name: two
              source: {node_name: one}
              transformer:
                nodes:
                - expr: CREATE TEMP VIEW one AS SELECT id * 2 AS id FROM {df}; SELECT * FROM one
            - {name: kept, source: {node_name: two}, sinks: [{table_name: kept}]}
            """);

    assertThat(run(pipeline)).hasOnlyElementsOfType(NodeOutcome.Done.class);

    assertThat(stored("kept")).containsExactly("2");
    assertThat(text(new PipelineQuery(session, pipeline).sql("SELECT * FROM one, two")))
        .containsExactly("1|2");
  }

  private List<NodeOutcome> run(PipelineSpec pipeline) {
    return new PipelineRunner(session, pipeline).run(RunOptions.defaults()).nodes();
  }

  private List<String> stored(String table) {
    return text(session.read().format("delta").load(project.table(table).toString()));
  }

  private static List<String> text(Dataset<Row> rows) {
    return rows.collectAsList().stream().map(row -> row.mkString("|")).toList();
  }
}
