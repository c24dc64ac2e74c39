package io.sluice.run.exec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.ErrorCode;
import io.sluice.run.NodeOutcome;
import io.sluice.run.NodePlan;
import io.sluice.run.Pipeline;
import io.sluice.run.RunResult;
import io.sluice.run.RunTest;
import io.sluice.testing.RecordingWriter;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.time.Duration;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class NodeSinksTest extends RunTest {
  @Test
  void batchBelowAnAppendGetsThisRunsRowsUnlessItAsksForAll() {
    Pipeline pipeline =
        load(
            """
            - name: a
              source: {path: inbox, format: delta}
              expectations: [{name: positive, expr: id > 0, action: quarantine}]
              sinks: [{table_name: a, mode: append}, {path: bad, format: parquet, is_quarantine: true, mode: overwrite}]
            - {name: via, source: {node_name: a}}
            - {name: b, source: {node_name: via}, sinks: [{table_name: b, mode: append}]}
            - {name: whole, source: {node_name: a, whole_sink: true}, sinks: [{table_name: whole, format: parquet}]}
            """);
    inbox.write().append(1, -1);
    succeed(pipeline, options);
    inbox.write().overwrite(2, -2);
    succeed(pipeline, options);

    assertThat(table("b").ids()).containsExactly(1, 2);
    assertThat(
            TestTable.text(
                pipeline.sql(
                    "SELECT id FROM whole UNION ALL SELECT id FROM parquet.`%s/bad`"
                        .formatted(project.folder()))))
        .containsExactly("-2", "1", "2");
    succeed(pipeline, options.select("b").fullRefresh());
    assertThat(table("b").ids()).containsExactly(1, 2);
  }

  @Test
  void failuresOfANodeWithoutASinkNameTheNode() {
    Pipeline pipeline =
        load(
            """
            - {name: strict, source: {data: {id: [-1]}}, expectations: [{name: r, expr: id > 0, action: fail}]}
            - {name: typo, source: {data: {id: [1]}}, expectations: [{name: r, expr: nope > 0, action: fail}]}
            """);

    assertThat(pipeline.run(options.select("strict")).nodes())
        .singleElement()
        .isInstanceOfSatisfying(
            NodeOutcome.Failed.class,
            failed ->
                assertThat(failed.error().problem())
                    .startsWith("Cannot write to 'strict': rule 'r'"));
    assertThatThrownBy(() -> pipeline.node("strict").writeSinks(false).execute())
        .hasMessageContaining("Cannot write to 'strict': rule 'r'");
    assertThat(pipeline.plan(options.select("typo")).get(0).failure().orElseThrow().error())
        .hasMessageContaining("'typo'")
        .hasMessageNotContaining("Discard");
  }

  @Test
  void viewsStoreNoRowsAndTheirRulesAreCounted() {
    Pipeline pipeline =
        load(
            """
            - {name: east, source: {data: {id: [1, 2, 3]}}, sinks: [{table_name: dev.raw.t, shared: {writer_id: "it's"}}]}
            - {name: west, source: {data: {id: [4]}}, sinks: [{table_name: dev.raw.t, shared: true}]}
            - name: stored
              source: {node_name: east, filter: id > 1}
              transformer: {nodes: [{expr: "WITH x AS (SELECT * FROM {df}) SELECT *, (SELECT max(id) FROM dev.raw.t) AS top FROM x -- end"}]}
              sinks: [{table_name: dev.gold.v, table_type: VIEW, metadata: {comment: Some}}]
            - name: checked
              source: {table_name: dev.gold.v}
              expectations: [{name: odd, expr: id % 2 = 1, action: quarantine}, {name: few, expr: count(*) < 2, type: aggregate}]
              sinks: [{pipeline_view_name: odd}]
            - {name: last, source: {sql: SELECT * FROM live.odd}, sinks: [{table_name: last}]}
            """);

    RunResult result = succeed(pipeline, options);

    assertThat(result.node("checked").writes().get(0).expectations())
        .extracting(rule -> rule.name() + rule.failed())
        .containsExactly("odd1", "few1");
    assertThat(table("last").rows()).containsExactly("3 4");
    assertThat(table("checked_quarantine").ids()).containsExactly(2);
    assertThat(TestTable.text(session.table("live.odd"))).containsExactly("3 4");
    SparkSession other = session.newSession();
    other.conf().set("spark.sql.catalog.pipeline.warehouse", project.table("").toString());
    assertThat(TestTable.text(other.table("pipeline.dev.gold.v"))).containsExactly("2 4", "3 4");
    pipeline.reset(options.select("stored"));
    assertThat(other.catalog().tableExists("pipeline.dev.gold.v")).isFalse();
  }

  @Test
  void streamFillsItsSinksFromOneCheckpointAndTakesAnotherOnARefresh() {
    String nodes =
        """
        - name: a
          root_path: own
          source: {sql: SELECT raw.id FROM STREAM(delta.`./inbox`) raw, as_stream: true}
          sinks:
            - table_name: a
            - custom_writer: {func_name: %s, func_kwargs: {key: '%s'}}
        """
            .formatted(RecordingWriter.class.getName(), project.folder());
    inbox.write().append(1);
    succeed(load(nodes), options);
    Pipeline more = load(nodes + "    - {path: copy, format: csv}");

    assertThat(((NodeOutcome.Failed) more.run(options).node("a")).error())
        .hasMessageContaining("--refresh full --select a");
    succeed(more, options.fullRefresh());

    assertThat(project.folder().resolve("own/checkpoints").toFile().list()).hasSize(1);
    assertThat(RecordingWriter.calls(project.folder()))
        .extracting(call -> call.rows() + " " + call.context().replacesEverything())
        .containsExactly("[1] false", "[1] true");
    assertThat(
            TestTable.text(session.read().option("header", true).csv(project.folder() + "/copy")))
        .containsExactly("1");
    assertThat(table("a").ids()).containsExactly(1);
  }

  @Test
  void settingsOfANodeStayInItAndTheSessionsTablesCanBeRead() {
    session.range(1).createOrReplaceTempView("given");
    Pipeline pipeline =
        load(
            """
            - name: a
              configuration: {spark.sql.session.timeZone: Asia/Tokyo}
              source: {table_name: given}
              transformer: {nodes: [{expr: "SET x=1; SELECT current_timezone() AS zone FROM {df}, given"}]}
              sinks: [{table_name: a}]
            """);

    succeed(pipeline, options);

    assertThat(table("a").rows()).containsExactly("Asia/Tokyo");
    assertThat(session.conf().getOption("x").isEmpty()).isTrue();
  }

  @Test
  void intervalIsStoredAsTextAndReadAsAnInterval() {
    Pipeline pipeline =
        load(
            """
            - name: a
              source: {sql: "SELECT INTERVAL '1 00:00:00.000001' DAY TO SECOND AS `t.ook`"}
              expectations: [{name: long, expr: "CAST(`t.ook` AS INTERVAL DAY TO SECOND) > INTERVAL 1 DAY", action: fail}]
              sinks: [{table_name: a}]
            """);

    succeed(pipeline, options);

    assertThat(heard).singleElement().asString().contains("stored as text");
    assertThat(table("a").rows()).containsExactly("INTERVAL '1 00:00:00.000001' DAY TO SECOND");
    assertThat(pipeline.sql("SELECT * FROM a").first().<Duration>getAs(0))
        .isEqualTo(Duration.ofDays(1).plusNanos(1000));
    assertThatThrownBy(() -> pipeline.sql("SELECT * FROM dev.raw.absent"))
        .hasMessageContaining("dev/raw/absent");
  }

  @Test
  void planResolvesEverySchemaAndWritesNothing() {
    inbox.write().append(TestSpark.values("id, at, op", "(1, 2, 'u')"));
    Pipeline pipeline =
        load(
            """
            - name: changes
              source: $inbox
              expectations: [{name: positive, expr: id > 0, action: quarantine}]
              sinks: [{table_name: raw.t, shared: true, merge_cdc_options: {primary_keys: id, order_by: at, scd_type: 2, exclude_columns: op}}]
            - name: all
              transformer:
                nodes:
                  - expr: INSERT OVERWRITE DIRECTORY '%s/.sluice' USING csv SELECT 1; SELECT t.*, q._failed_expectations FROM raw.t, raw.t_quarantine q
            - {name: typo, source: {node_name: changes}, transformer: {nodes: [{expr: "SELECT op FROM {df}"}]}}
            - {name: below, source: {node_name: typo}}
            - {name: rule, source: {node_name: changes}, sinks: [{table_name: r, expect: {r: nope > 0}}]}
            """
                .formatted(project.folder()));

    List<NodePlan> plans = pipeline.plan(options.fullRefresh());

    assertThat(plans.get(0).sinks())
        .containsExactly("raw.t (merge, as p.changes)", "raw.t_quarantine (quarantine)");
    assertThat(plans.get(0).refresh()).contains("full refresh");
    assertThat(plans.get(1).columns().orElseThrow().fieldNames())
        .containsExactly(
            "_pipeline_writer", "id", "at", "__start_at", "__end_at", "_failed_expectations");
    assertThat(plans.get(2).failure().orElseThrow().location()).endsWith("yaml:11");
    assertThat(plans.get(3).notices()).singleElement().asString().contains("typo");
    assertThat(plans.get(4).failure().orElseThrow().error().code())
        .isEqualTo(ErrorCode.EXPRESSION_INVALID);
    assertThat(project.folder().resolve(".sluice")).doesNotExist();
  }
}
