package io.sluice.run.edit;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.run.NodeOutcome;
import io.sluice.run.Pipeline;
import io.sluice.run.PipelineBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The same judgement in DLT's SQL, in Plumber and in the builder. */
@Tag("slow")
class FrontEndEditsTest extends EditTest {
  private static final String DLT =
      """
      CREATE STREAMING TABLE trips TBLPROPERTIES ('pipelines.reset.allowed' = 'false', 'expect_or_drop.far' = 'distance > 5')
      AS SELECT id, amt AS distance, tax FROM STREAM(delta.`./sales`);
      CREATE STREAMING TABLE totals
      AS SELECT sum(distance) AS distance, sum(tax) AS tax FROM STREAM(LIVE.trips);
      CREATE STREAMING TABLE latest;
      APPLY CHANGES INTO latest FROM STREAM(trips) KEYS (id) SEQUENCE BY distance + 1;
      """;

  @Test
  void dlt() {
    sell("(1, 'a', 40, 4)");
    succeed(dlt(DLT), options);
    sell("(2, 'a', 2, 4)");
    NodeOutcome.Failed swapped =
        stopOf(
            dlt(
                DLT.replace(
                    "sum(distance) AS distance, sum(tax) AS tax",
                    "sum(tax) AS tax, sum(distance) AS distance")),
            options);
    assertThat(swapped.node() + " " + swapped.location()).matches("totals .*a.sql:3");
    assertThat(stopOf(dlt(DLT.replace("distance", "miles")), options).error())
        .hasMessageContaining("column distance goes and column miles comes");
    assertThat(stopOf(dlt(DLT.replace("+ 1", "+ tax")), options).node()).isEqualTo("latest");
    String view =
        DLT.replace("STREAMING TABLE trips", "MATERIALIZED VIEW trips")
            .replace("STREAM(delta.`./sales`)", "delta.`./sales`");
    assertThat(stopOf(dlt(view), options).error()).hasMessageContaining("[RESET_FORBIDDEN]");

    Pipeline respelt =
        dlt(
            "-- Trips\n"
                + DLT.toLowerCase(Locale.ROOT)
                    .replace(", ", " ,\n  ")
                    .replace("table totals", "table totals comment 'sums'"));
    assertThat(respelt.plan(options)).allSatisfy(node -> assertThat(node.changes()).isEmpty());

    succeed(dlt(DLT.replace(", 'expect_or_drop.far' = 'distance > 5'", "")), options);
    assertThat(rows("totals", "distance, tax")).containsExactly("42|8");
    assertThat(table("trips").properties()).doesNotContainKey("expect_or_drop.far");
  }

  @Test
  void flowThatRanOnceDoesNotRunAgainUnderAnotherName() {
    String sql =
        """
        CREATE STREAMING TABLE t;
        CREATE FLOW %s AS INSERT INTO ONCE t BY NAME SELECT 1 AS id;
        """;
    succeed(dlt(sql.formatted("backfill")), options);
    assertThat(stopOf(dlt(sql.formatted("history")), options).error())
        .hasMessageContaining("'run --keep-rows --select history'");
    succeed(dlt(sql.formatted("backfill")), options);
    assertThat(rows("t", "id")).containsExactly("1");
  }

  @Test
  void sqlFilesWithoutASpecOwnTheirTablesAndMayBeRunAloneOrTogether() throws IOException {
    project.write("a.sql", "CREATE MATERIALIZED VIEW fix AS SELECT 1 AS id;");
    project.write("b.sql", "CREATE MATERIALIZED VIEW fix AS SELECT 2 AS id;");
    Path folder = project.folder();
    succeed(Pipeline.load(session, folder.resolve("a.sql")), options);
    assertThat(
            stopOf(Pipeline.load(session, folder.resolve("b.sql")), options.fullRefresh()).error())
        .hasMessageContaining("[TABLE_OWNED] fix belongs to the pipeline of ./a.sql");

    project.write("b.sql", "CREATE MATERIALIZED VIEW below AS SELECT * FROM fix;");
    succeed(Pipeline.load(session, folder), options);
    succeed(Pipeline.load(session, folder.resolve("b.sql")), options);
    assertThat(heard).isEmpty();
    Files.move(folder.resolve("a.sql"), folder.resolve("c.sql"));
    succeed(Pipeline.load(session, folder.resolve("c.sql")), options);
    assertThat(rows("below", "id")).containsExactly("1");
  }

  @Test
  void plumber() {
    String flowgroup =
        """
        pipeline: p
        flowgroup: a
        actions:
          - {name: load, type: load, readMode: stream, target: v_raw, source: {type: cloudfiles, path: in, format: json}}
          - {name: shape, type: transform, transform_type: sql, readMode: stream, source: v_raw, target: v_shaped, sql: "SELECT %s FROM STREAM(v_raw)"}
          - {name: write, type: write, source: v_shaped, write_target: {type: streaming_table, database: db, table: t}}
        """;
    project.write("lhp.yaml", "name: shop\n");
    project.write("in/a.json", "{\"id\": 1, \"amt\": 2}\n");
    project.write("pipelines/a.yaml", flowgroup.formatted("id, amt"));
    succeed(Pipeline.load(session, project.folder()), options);
    project.write("pipelines/a.yaml", flowgroup.formatted("id, amt AS net"));
    NodeOutcome.Failed stop = stopOf(Pipeline.load(session, project.folder()), options);
    assertThat(stop.location()).endsWith("a.yaml:6");
    assertThat(stop.error()).hasMessageContaining("column amt goes and column net comes");
  }

  @Test
  void builder() {
    sell("(1, 'a', 40, 4)");
    succeed(built("amt"), options);
    assertThat(stopOf(built("amt AS net"), options).location()).contains("FrontEndEditsTest.java");
  }

  private Pipeline built(String column) {
    PipelineBuilder builder = Pipeline.builder("p", project.folder().resolve(".sluice"));
    builder
        .streamingTable("t")
        .source(Map.of("path", project.folder() + "/sales", "format", "delta", "as_stream", true))
        .transform(rows -> rows.selectExpr("id", column));
    return builder.build(session);
  }

  private Pipeline dlt(String sql) {
    project.write("a.sql", sql);
    return Pipeline.load(session, project.folder().resolve("a.sql"));
  }
}
