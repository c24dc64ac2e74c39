package io.sluice.run.exec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.DefinitionException;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.NodeOutcome;
import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import io.sluice.run.command.PipelineRunner;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DataTestsTest {
  private static final String NODES =
      """
      - name: orders
        tags: [silver]
        transformer:
          nodes:
          - expr: SELECT * FROM VALUES (1, 1, 5), (2, 1, 50), (2, NULL, 7) AS t(id, `customer id`, qty)
        sinks: [{table_name: shop.orders, metadata: {properties: {delta.columnMapping.mode: name}}}]
        tests:
      """;
  private TestPipeline project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new TestPipeline(directory.resolve("p"));
  }

  @Test
  void eachTypeCountsItsOffenders() {
    PipelineSpec pipeline =
        project.withNodes(
            NODES
                + """
                  - {name: unique, type: uniqueness, columns: [id]}
                  - {name: unique_when_filtered, type: uniqueness, columns: [id], filter: qty < 10 -- small}
                  - {name: complete, type: completeness, required_columns: [id, customer id], on_violation: warn}
                  - {name: range, type: range, column: qty, min_value: 5, max_value: 7, on_violation: drop}
                  - {name: known, type: referential_integrity, reference: my.people, source_columns: [customer id], reference_columns: [id], on_violation: warn}
                  - {name: sql, type: custom_sql, sql: "WITH c AS (SELECT sum(qty) AS n FROM {df}) SELECT n, '; insert into' AS s FROM c; -- all", expectations: [{name: all, expression: n = 62}]}
                  - {name: own, type: custom_expectations, expectations: [{name: small, expression: qty < 6, on_violation: warn}]}
                - {name: my.people, transformer: {nodes: [{expr: "SELECT 1 AS id, 1.5 AS d, named_struct('a', 1, 'b', 2) AS s"}]}}
                - {name: reordered, transformer: {nodes: [{expr: "SELECT named_struct('a', 1, 'b', 2) AS S, 1L AS id, 2.5 AS d LIMIT 0"}]}}
                tests:
                - {name: counts, type: row_count, source: [shop.orders, my.people], tolerance: 2}
                - {name: exact_counts, type: row_count, source: shop.orders, reference: my.people, on_violation: warn}
                - {name: found, type: all_lookups_found, source: orders, lookup_table: my.people, lookup_columns: [id], on_violation: warn}
                - {name: schema, type: schema_match, source: reordered, reference: my.people}
                """);

    RunResult result =
        new PipelineRunner(TestSpark.session().newSession(), pipeline)
            .run(RunOptions.defaults().includingTests());

    assertThat(result.succeeded()).isFalse();
    assertThat(result.nodes())
        .filteredOn(NodeOutcome.Failed.class::isInstance)
        .extracting(NodeOutcome::node)
        .containsExactlyInAnyOrder("orders.unique", "schema");
    assertThat(((NodeOutcome.Failed) result.node("orders.unique")).error().getMessage())
        .containsPattern("id\\W+2.*rows_with_this_key\\W+2");
    assertThat(((NodeOutcome.Failed) result.node("schema")).error().getMessage())
        .containsPattern("missing_columns\\W+id:int\\W+extra_columns\\W+id:bigint");
    Map.of(
            "orders.unique_when_filtered",
            0L,
            "orders.complete",
            1L,
            "orders.range",
            1L,
            "orders.known",
            1L,
            "orders.sql",
            0L,
            "orders.own",
            2L,
            "counts",
            0L,
            "exact_counts",
            1L,
            "found",
            2L)
        .forEach(
            (test, offenders) ->
                assertThat(result.node(test).writes().get(0).expectations().get(0).failed())
                    .as(test)
                    .isEqualTo(offenders));
    assertThat(
            TestSpark.session()
                .read()
                .format("delta")
                .load(project.table("shop/orders").toString())
                .count())
        .isEqualTo(3);
  }

  @Test
  void testRunsOnlyOnRequestAndComesWithItsNode() {
    PipelineSpec pipeline =
        project.withNodes(NODES + "  - {name: unique, type: uniqueness, columns: [id]}");

    assertThat(Selection.of(pipeline, RunOptions.defaults())).containsExactly("orders");
    assertThat(Selection.of(pipeline, RunOptions.defaults().select("silver")))
        .containsExactly("orders");
    assertThat(Selection.of(pipeline, RunOptions.defaults().select("orders").includingTests()))
        .containsExactlyInAnyOrder("orders", "orders.unique");
    assertThat(Selection.of(pipeline, RunOptions.defaults().select("tests").includingTests()))
        .containsExactly("orders.unique");
  }

  @Test
  void mistakesAreReportedTogetherOnTheirLines() {
    assertThatThrownBy(
            () ->
                project.withNodes(
                    NODES
                        + """
                          - {name: a, type: uniquenes}
                          - {name: b, type: range, column: qty}
                          - {name: c, type: completeness, required_columns: [], filter: x}
                          - {name: d, type: row_count, source: [a], tolerance: 1 OR true}
                          - {name: e, type: referential_integrity, reference: r, source_columns: [a], reference_columns: [a, b]}
                          - {name: f, type: custom_expectations, on_violation: quarantine}
                        tests:
                        - {name: g, type: schema_match, reference: r}
                        """))
        .isInstanceOfSatisfying(
            DefinitionException.class,
            refused ->
                assertThat(refused.problems())
                    .extracting(problem -> problem.line() + " " + problem.description())
                    .containsExactly(
                        "10 'type' cannot be 'uniquenes'",
                        "11 a range test has no bound",
                        "12 'filter' does not apply to a completeness test",
                        "12 'required_columns' is empty",
                        "13 a row_count test compares two sources, not 1",
                        "13 'tolerance' cannot be '1 OR true'",
                        "14 source_columns has 1 columns, but reference_columns has 2",
                        "15 'on_violation' cannot be 'quarantine'",
                        "15 the test has no expectations",
                        "17 a test has no 'source'"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "custom_sql, sql: 'DELETE FROM pipeline.shop.orders'",
        "custom_sql, sql: 'SELECT 1; DROP TABLE pipeline.shop.orders'",
        "custom_sql, sql: 'WITH c AS (SELECT 1) INSERT INTO pipeline.shop.orders SELECT * FROM c'",
        "custom_sql, sql: 'WITH c AS (SELECT 1) UPDATE pipeline.shop.orders SET qty = 1'",
        "custom_sql, sql: 'FROM {df} INSERT OVERWRITE pipeline.shop.orders SELECT *'",
        "uniqueness, columns: [id], filter: 'true); DELETE FROM pipeline.shop.orders; SELECT (1'"
      })
  void testThatWouldChangeDataIsRefused(String keys) {
    assertThatThrownBy(() -> project.withNodes(NODES + "  - {name: a, type: %s}".formatted(keys)))
        .hasMessageContaining("pipeline.yaml:10")
        .hasMessageContaining("a test only reads");
  }
}
