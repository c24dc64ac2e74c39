package io.sluice.frontend.dlt;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.run.NodeOutcome;
import io.sluice.run.RunOptions;
import io.sluice.run.command.PipelineRunner;
import io.sluice.run.command.Planner;
import io.sluice.run.exec.PipelineQuery;
import io.sluice.testing.TestSpark;
import java.nio.file.Path;
import java.util.List;
import java.util.TimeZone;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class DatabricksQueriesTest {
  private static final String ZONE = "spark.sql.session.timeZone";

  private RunningSqlProject project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new RunningSqlProject(directory);
  }

  @Test
  void theDialectHoldsInQueriesRulesChangesAndStoredViews() {
    project
        .with(
            "in/a.csv",
            """
            id|body
            1|{'Seq': 1, 'op': 'put'}
            1|{'Seq': 2, 'op': 'put'}
            2|{'Seq': 1, 'op': 'put'}
            2|{'Seq': 2, 'op': 'delete'}
            3|{'op': 'put'}
            """)
        .with(
            "a.sql",
            """
            SET suffix = ters;
            CREATE VIEW newest AS SELECT cluster.id, body:seq FROM IDENTIFIER('clus' || :suffix) cluster
              QUALIFY row_number() OVER (PARTITION BY cluster.id ORDER BY seq DESC) = 1;
            CREATE STREAMING TABLE IDENTIFIER('clus${suffix}') (
              CONSTRAINT ordered EXPECT (iff(body:seq IS NULL, false, true)) ON VIOLATION DROP ROW
            ) AS SELECT *, _metadata.* FROM STREAM read_files('in', format => 'csv', sep => '|');
            CREATE STREAMING TABLE latest;
            APPLY CHANGES INTO latest FROM STREAM(clusters) KEYS (id) APPLY AS DELETE WHEN body:op = 'delete'
              SEQUENCE BY body:seq::int COLUMNS id, body;
            CREATE TEMPORARY VIEW ids AS SELECT cluster.id FROM clusters cluster;
            CREATE TEMPORARY VIEW files AS SELECT *, _metadata.* FROM read_files('in', format => 'csv', sep => '|')
              QUALIFY rank() OVER (ORDER BY _metadata.file_modification_time DESC) = 1;
            CREATE TEMPORARY VIEW mails AS SELECT mail.from:name FROM (SELECT CAST(struct('{"name": "Al"}') AS STRUCT<from:STRING>) mail);
            CREATE VIEW events AS SELECT * FROM event_log(TABLE(events));
            CREATE TEMPORARY VIEW states AS SELECT details:update_progress.state FROM event_log('an-id') AS log;
            """);

    project.runWell();

    assertThat(project.table("clusters").columns())
        .endsWith(
            "file_path",
            "file_name",
            "file_size",
            "file_block_start",
            "file_block_length",
            "file_modification_time");
    assertThat(project.table("clusters").select("file_name").collectAsList())
        .hasSize(4)
        .allMatch(row -> row.getString(0).equals("a.csv"));
    assertThat(project.rows("latest")).containsExactly("1 {'Seq': 2, 'op': 'put'}");
    assertThat(query("SELECT * FROM newest")).containsExactlyInAnyOrder("1 2", "2 2");
    assertThat(query("SELECT sum(IDENTIFIER('id')) FROM ids")).containsExactly("6");
    assertThat(query("SELECT DISTINCT file_name FROM files")).containsExactly("a.csv");
    assertThat(query("SELECT count(*) FROM events WHERE event_type = 'create_update'"))
        .containsExactly("1");
    assertThat(query("SELECT * FROM mails")).containsExactly("Al");
    assertThat(query("SELECT * FROM states")).contains("COMPLETED");
  }

  @Test
  void distinctOnAStreamGivesEachRowOnceAndIsState() {
    String table =
        "CREATE STREAMING TABLE t AS SELECT %s FROM STREAM read_files('in', format => 'csv')";
    project.with("a.sql", table.formatted("DISTINCT id")).with("in/a.csv", "id,n\n1,1\n1,2\n2,3\n");
    project.runWell();
    project.with("in/b.csv", "id,n\n2,4\n3,5\n").runWell();

    assertThat(project.rows("t")).containsExactlyInAnyOrder("1", "2", "3");

    project.with("a.sql", table.formatted("DISTINCT id, n"));

    assertThat(failure().error()).hasMessageContaining("the keys of its deduplication changed");
  }

  @Test
  void whatOnlyDatabricksHasIsRefusedByNameAndLine() {
    project.with(
        "a.sql", "CREATE MATERIALIZED VIEW t AS\nSELECT 1 AS id,\n  ai_query('m', 'q') AS answer");

    NodeOutcome.Failed failed = failure();

    assertThat(failed.location()).endsWith("a.sql:3");
    assertThat(failed.error().code()).isEqualTo(ErrorCode.UNSUPPORTED);
    assertThat(failed.error()).hasMessageContaining("Databricks' ai_query()");

    project.with(
        "a.sql",
        "CREATE STREAMING TABLE t AS\nSELECT * FROM STREAM read_kinesis(streamName => 's')");

    assertThat(project.errors()).singleElement().asString().contains("a.sql:2", "read_kinesis()");

    project.with("a.sql", "CREATE MATERIALIZED VIEW t AS\nSELECT main.tools.rate(1) AS r");
    assertThat(failure().error()).hasMessageContainingAll("main.tools.rate()", "Unity Catalog");
  }

  @Test
  void aPlanNamesWhatAStreamCannotDo() {
    project
        .with("in/1.csv", "n\n1\n")
        .with(
            "a.sql",
            "CREATE STREAMING TABLE t AS SELECT rank() OVER (ORDER BY n) AS r"
                + " FROM STREAM read_files('in', format => 'csv')");

    assertThat(new Planner(TestSpark.session(), project.load()).plan(RunOptions.defaults()))
        .singleElement()
        .asString()
        .contains("NON_TIME_WINDOW_NOT_SUPPORTED_IN_STREAMING");
  }

  @Test
  void theZoneIsUtcUnlessItIsSet() {
    String day = "SELECT string(to_date(TIMESTAMP '2024-01-02T01:00:00Z')) AS day";
    project.with("a.sql", "CREATE MATERIALIZED VIEW t AS " + day);
    SparkSession session = TestSpark.session().newSession();
    session.conf().unset(ZONE);
    TimeZone machine = TimeZone.getDefault();
    TimeZone.setDefault(TimeZone.getTimeZone("America/Los_Angeles"));
    try {
      new PipelineRunner(session, project.load()).run(RunOptions.defaults());
      assertThat(project.rows("t")).containsExactly("2024-01-02");
      assertThat(query(session, day)).containsExactly("2024-01-02");

      session.conf().set(ZONE, "America/Los_Angeles");
      assertThat(query(session, day)).containsExactly("2024-01-01");
    } finally {
      TimeZone.setDefault(machine);
    }
  }

  @Test
  void aStreamFromAnotherZoneGoesOnInUtc() {
    String table =
        "CREATE STREAMING TABLE t AS SELECT string(date(at)) AS day FROM STREAM read_files('in',"
            + " format => 'csv')";
    project.with("in/a.csv", "at\n2024-01-02T01:00:00Z\n");
    project.with("a.sql", "SET TIME ZONE 'America/Los_Angeles';" + table).runWell();
    project.with("in/b.csv", "at\n2024-02-02T01:00:00Z\n").with("a.sql", table).runWell();

    assertThat(project.rows("t")).containsExactlyInAnyOrder("2024-01-01", "2024-02-02");
  }

  @Test
  void stateFromAnotherZoneStopsItsStream() {
    String table =
        "CREATE STREAMING TABLE t AS SELECT DISTINCT string(date(at)) AS day FROM STREAM"
            + " read_files('in', format => 'csv')";
    project.with("in/a.csv", "at\n2024-01-02T01:00:00Z\n");
    project.with("a.sql", "SET TIME ZONE 'America/Los_Angeles';" + table).runWell();
    project.with("in/b.csv", "at\n2024-01-02T01:00:00Z\n").with("a.sql", table);

    assertThat(failure().error()).hasMessageContainingAll(ZONE, "--keep-rows");
    assertThat(project.rows("t")).containsExactly("2024-01-01");
  }

  @Test
  void aFailureAdvisesWhatSqlHas() {
    project
        .with("in/a.csv", "id,n\n1,2\n")
        .with(
            "a.sql",
            "CREATE STREAMING TABLE t (CONSTRAINT big EXPECT (id > 1) ON VIOLATION FAIL UPDATE)"
                + " AS SELECT * FROM STREAM read_files('in', format => 'csv')");

    assertThat(failure().error().remedy())
        .contains("Give the rule another action")
        .doesNotContain("tolerance");

    project.with(
        "a.sql", "CREATE MATERIALIZED VIEW t AS SELECT * FROM read_files('in', format => 'xml')");

    assertThat(project.errors()).singleElement().asString().contains("rowTag => 'item'");
  }

  private NodeOutcome.Failed failure() {
    return (NodeOutcome.Failed) project.run(RunOptions.defaults()).nodes().get(0);
  }

  private List<String> query(String sql) {
    return query(TestSpark.session(), sql);
  }

  private List<String> query(SparkSession session, String sql) {
    return new PipelineQuery(session, project.load())
        .sql(sql).collectAsList().stream().map(row -> row.mkString(" ")).toList();
  }
}
