package io.sluice.run.tables;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.run.Pipeline;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class OrphansTest extends TablesTest {
  private static final String KEPT =
      "- {name: kept, source: {data: {id: [1]}}, sinks: [{table_name: kept}]}\n";

  @Test
  @Tag("quick")
  void nodeThatReadsARenamedTableStopsTheRunUntilTheTableIsReleased() {
    String daily = "- {name: %1$s, source: {data: {id: [%2$d]}}, sinks: [{table_name: %1$s}]}\n";
    String reader = "- {name: top, source: {table_name: daily}, sinks: [{table_name: top}]}\n";
    succeed(load(daily.formatted("daily", 1) + reader), options);
    Pipeline renamed = load(daily.formatted("by_day", 2) + reader);

    assertThat(stopsOf(renamed).get("top"))
        .hasMessageContainingAll("ORPHAN_READ", "It reads daily", "'tables release daily'");
    assertThat(heard)
        .singleElement()
        .asString()
        .contains("'tables drop daily'", "'tables rename daily by_day'");

    release(renamed, "daily");
    succeed(renamed, options);
    assertThat(heard).isEmpty();
    assertThat(rows("top", "id")).containsExactly("1");
  }

  @Test
  @Tag("slow")
  void everyKindOfOrphanIsListedRefusedToItsReadersAndDropped() {
    String nodes =
        """
        - name: s
          source: $inbox
          expectations: [{name: small, expr: id < 10, action: quarantine}]
          sinks: [{table_name: s}]
        - {name: f, source: {data: {id: [1]}}, sinks: [{path: out/f, format: json}]}
        - {name: v, source: {table_name: kept}, transformer: {nodes: [{expr: "SELECT * FROM {df}"}]}, sinks: [{table_name: v, table_type: view}]}
        """;
    receive(1, 20);
    Pipeline whole = load(KEPT + nodes);
    succeed(whole, options);
    succeed(whole, options.select("kept"));
    assertThat(heard).isEmpty();
    assertRefused(ErrorCode.OPTION_CONFLICT, "still writes it", () -> drop(whole, "s"));

    Pipeline readers =
        load(
            KEPT
                + """
                - {name: path, source: {path: .sluice/tables/s, format: delta}}
                - {name: through, source: {node_name: path}, sinks: [{table_name: through}]}
                - {name: glob, source: {path: "out/*", format: json}}
                - {name: sql, source: {node_name: kept}, transformer: {nodes: [{expr: "SELECT * FROM s_quarantine"}]}}
                - {name: catalog, source: {node_name: kept}, transformer: {nodes: [{expr: "SELECT * FROM pipeline.v"}]}}
                - {name: s, source: {node_name: kept}}
                - {name: harmless, source: {node_name: s}}
                """);
    assertThat(orphansOf(readers)).containsExactly("s", "s_quarantine", "./out/f", "v");
    Map<String, PipelineException> stops = stopsOf(readers);
    assertThat(stops).containsOnlyKeys("path", "through", "glob", "sql", "catalog");
    assertThat(stops.values()).allMatch(error -> error.code() == ErrorCode.ORPHAN_READ);
    assertThat(stops.get("through")).hasMessageContaining("through node 'path'");

    Pipeline rest = load(KEPT);
    assertThat(drop(rest, "s", "./out/f", "v"))
        .containsExactly(
            "p: dropped s, with its checkpoint and its quarantine s_quarantine",
            "p: dropped ./out/f",
            "p: dropped v");
    assertThat(drop(rest, "s")).containsExactly("p: there is no s to drop");
    assertThat(orphansOf(rest)).isEmpty();
    assertThat(project.table("").toFile().list()).containsExactly("kept");
    assertThat(project.folder().resolve("out/f")).doesNotExist();

    succeed(load(KEPT + nodes), options.select("s"));
    assertThat(rows("s", "id")).containsExactly("1");
  }

  @Test
  @Tag("slow")
  void rootWithoutAnInventoryShowsItsOrphansAndDropSparesWhatItMust() {
    String east =
        "- {name: east, source: {data: {id: [1]}}, sinks: [{table_name: t, shared: true}]}\n";
    String others =
        """
        - {name: west, source: {data: {id: [2]}}, sinks: [{table_name: t, shared: true}]}
        - {name: f, source: {data: {id: [1]}}, sinks: [{path: far from home, format: csv}]}
        - {name: log, source: {data: {id: [1]}}, sinks: [{table_name: log, flow: true, metadata: {properties: {pipelines.reset.allowed: "false"}}}]}
        """;
    succeed(load(east + others), options);
    Pipeline rest = load(east + "- {name: all, source: {table_name: t}}\n");
    forgetInventory(rest);

    assertThat(orphansOf(rest)).containsExactly("./far from home", "log", "t");
    assertThat(rest.plan(options)).allMatch(plan -> plan.failure().isEmpty());
    assertRefused(ErrorCode.RESET_FORBIDDEN, "log has", () -> drop(rest, "t", "log"));
    assertThat(drop(rest, "t")).containsExactly("p: dropped the rows of writer 'p.west' in t");

    assertThat(rows("t", "id")).containsExactly("1");
    assertThat(orphansOf(rest)).containsExactly("./far from home", "log");
  }

  @Test
  @Tag("slow")
  void sqlFilesWithoutASpecHaveOnlyTheirOwnOrphans() {
    project.write(
        "a.sql",
        "CREATE MATERIALIZED VIEW fix AS SELECT 1 AS id; CREATE VIEW v AS SELECT * FROM fix;");
    project.write("b.sql", "CREATE MATERIALIZED VIEW fix AS SELECT 2 AS id;");
    Function<String, Pipeline> file =
        name -> Pipeline.load(session, project.folder().resolve(name));
    succeed(file.apply("a.sql"), options);

    assertThat(adopt(file.apply("b.sql"), "fix"))
        .containsExactly("dlt: adopted fix from the pipeline of ./a.sql");
    succeed(file.apply("b.sql"), options);
    assertThat(heard).isEmpty();
    project.write("a.sql", "CREATE MATERIALIZED VIEW below AS SELECT * FROM fix;");

    assertThat(orphansOf(file.apply("a.sql"))).containsExactly("v");
    assertRefused(ErrorCode.TABLE_OWNED, "./b.sql", () -> drop(file.apply("a.sql"), "fix"));
  }
}
