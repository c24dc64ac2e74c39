package io.sluice.frontend.dlt;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.run.NodeOutcome;
import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class DltRunTest {
  private RunningSqlProject project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new RunningSqlProject(directory);
  }

  /** The events and results are those of Databricks' manual. */
  @Test
  void changesGiveTheDocumentedTables() {
    String clauses = "KEYS (userId) APPLY AS DELETE WHEN operation = 'DELETE' ";
    String columns = " COLUMNS * EXCEPT (operation, sequenceNum) ";
    project
        .with(
            "in/users.csv",
            """
            userId,name,city,operation,sequenceNum
            124,Raul,Oaxaca,INSERT,1
            123,Isabel,Monterrey,INSERT,1
            125,Mercedes,Tijuana,INSERT,2
            126,Lily,Cancun,INSERT,2
            123,,,DELETE,6
            125,Mercedes,Guadalajara,UPDATE,6
            125,Mercedes,Mexicali,UPDATE,5
            123,Isabel,Chihuahua,UPDATE,5
            ,,,TRUNCATE,3
            """)
        .with(
            "a.sql",
            """
            CREATE TEMPORARY VIEW events AS SELECT * FROM STREAM read_files('in', format => 'csv', schemaEvolutionMode => 'none');
            CREATE TEMPORARY VIEW users AS SELECT * FROM STREAM(events) WHERE operation != 'TRUNCATE';
            CREATE STREAMING TABLE latest (CONSTRAINT named EXPECT (name IS NOT NULL) ON VIOLATION FAIL UPDATE);
            APPLY CHANGES INTO LIVE.latest FROM STREAM(LIVE.users) <clauses> SEQUENCE BY STRUCT(sequenceNum, operation) <columns>;
            CREATE STREAMING TABLE truncated FLOW AUTO CDC FROM STREAM(events) <clauses>
              APPLY AS TRUNCATE WHEN operation = 'TRUNCATE' SEQUENCE BY sequenceNum * 10 COLUMNS userId, name, city;
            CREATE STREAMING TABLE history (userId INT NOT NULL, name STRING, city STRING, __START_AT INT, __END_AT INT);
            CREATE FLOW f AS AUTO CDC INTO history FROM STREAM(users) <clauses> SEQUENCE BY sequenceNum <columns> STORED AS SCD TYPE 2;
            CREATE STREAMING TABLE names;
            CREATE FLOW g AS AUTO CDC ONCE INTO names FROM STREAM(users) <clauses> SEQUENCE BY sequenceNum <columns>
              STORED AS SCD TYPE 2 TRACK HISTORY ON * EXCEPT (city);
            CREATE STREAMING TABLE every_event;
            APPLY CHANGES INTO every_event FROM STREAM(users) KEYS (userId) WHERE userId = 125
              SEQUENCE BY STRUCT(sequenceNum, name) COLUMNS (userId, sequenceNum) STORED AS SCD TYPE 2;
            """
                .replace("<clauses>", clauses)
                .replace("<columns>", columns));

    project.runWell();

    assertThat(project.rows("latest"))
        .containsExactlyInAnyOrder(
            "124 Raul Oaxaca", "125 Mercedes Guadalajara", "126 Lily Cancun");
    assertThat(project.rows("truncated")).containsExactly("125 Mercedes Guadalajara");
    assertThat(project.rows("history"))
        .containsExactlyInAnyOrder(
            "123 Isabel Monterrey 1 5",
            "123 Isabel Chihuahua 5 6",
            "124 Raul Oaxaca 1 null",
            "125 Mercedes Tijuana 2 5",
            "125 Mercedes Mexicali 5 6",
            "125 Mercedes Guadalajara 6 null",
            "126 Lily Cancun 2 null");
    assertThat(project.rows("names"))
        .containsExactlyInAnyOrder(
            "123 Isabel Chihuahua 1 6",
            "124 Raul Oaxaca 1 null",
            "125 Mercedes Guadalajara 2 null",
            "126 Lily Cancun 2 null");
    assertThat(project.table("names").columns())
        .containsExactly("userId", "name", "city", "__START_AT", "__END_AT");
    assertThat(project.rows("every_event"))
        .containsExactlyInAnyOrder(
            "125 2 [2,Mercedes] [5,Mercedes]",
            "125 5 [5,Mercedes] [6,Mercedes]",
            "125 6 [6,Mercedes] null");
  }

  @Test
  void flowsShareADeclaredTableAndTakeOnlyNewRows() {
    project
        .with("in/1.json", "{\"id\": 1}\n{\"id\": -1}\n")
        .with(
            "a.sql",
            """
            USE shop;
            CREATE PRIVATE STREAMING TABLE raw AS SELECT id, _metadata.file_name AS file FROM cloud_files('in', 'json');
            CREATE STREAMING TABLE orders (
              id INT NOT NULL COMMENT 'the key', file STRING, twice INT GENERATED ALWAYS AS (id * 2),
              CONSTRAINT positive EXPECT (id > 0) ON VIOLATION DROP ROW)
            PARTITIONED BY (file) COMMENT 'all orders';
            CREATE FLOW arriving AS INSERT INTO orders BY NAME SELECT raw.file, int(id) AS id FROM STREAM(LIVE.raw);
            CREATE FLOW backfill AS INSERT ONCE INTO orders BY NAME SELECT 100 AS id;
            CREATE STREAMING TABLE counted (files) AS SELECT count(*) FROM STREAM raw;
            CREATE VIEW big AS SELECT * FROM LIVE.orders WHERE id > 1;
            CREATE MATERIALIZED VIEW total (key BIGINT GENERATED ALWAYS AS IDENTITY, amount BIGINT) AS SELECT sum(big.twice) AS amount FROM big;
            """);
    project.runWell();
    project.with("in/2.json", "{\"id\": 2}\n");

    project.runWell();

    assertThat(project.rows("shop/orders"))
        .containsExactlyInAnyOrder("1 1.json 2", "2 2.json 4", "100 null 200");
    StructField id = project.table("shop/orders").schema().apply("id");
    assertThat(id.toDDL()).isEqualTo("id INT NOT NULL COMMENT 'the key'");
    assertThat(project.files().table("shop/orders/file=1.json")).isDirectory();
    assertThat(project.table("_private/raw").schema().apply("id").dataType())
        .isEqualTo(DataTypes.StringType);
    assertThat(project.rows("shop/counted")).containsExactly("3");
    assertThat(project.table("shop/counted").columns()).containsExactly("files");
    assertThat(project.rows("shop/total")).singleElement().asString().matches("\\d+ 204");
  }

  @Test
  void changesComeFromAQueryAndKeepChosenValues() {
    project
        .with(
            "in/1.csv",
            "id,name,city,n\n1,,,3\n2,Bo,Ghent,1\n9,Gone,Rome,1\n,No,Key,4\n,No,Key,5\n")
        .with(
            "a.sql",
            """
            SET spark.databricks.delta.properties.defaults.delta.appendOnly = true; -- Delta knows no such key.
            CREATE STREAMING TABLE raw AS SELECT id, name, city, n FROM STREAM read_files('in', format => 'csv');
            CREATE STREAMING TABLE people TBLPROPERTIES (delta.enableChangeDataFeed = true, delta.columnMapping.mode = 'name');
            APPLY CHANGES INTO people FROM (SELECT id, name, city AS `home town`, n FROM STREAM(LIVE.raw) WHERE id < 9)
              KEYS (id) IGNORE NULL UPDATES ON name SEQUENCE BY n;
            CREATE STREAMING TABLE history FLOW AUTO CDC
              FROM (WITH known AS (SELECT * FROM STREAM raw) SELECT * FROM known) AS events
              KEYS (id) WHERE id = 1 IGNORE NULL UPDATES ON * EXCEPT (name) SEQUENCE BY n + 1 COLUMNS * EXCEPT (n) STORED AS SCD TYPE 2;
            CREATE STREAMING TABLE direct FLOW AUTO CDC FROM (SELECT id, n FROM STREAM read_files('in', format => 'csv'))
              KEYS (id) SEQUENCE BY n;
            """)
        .runWell();
    project.with("in/2.csv", "id,name,city,n\n1,Ann,Oslo,2\n").runWell();

    assertThat(project.rows("people")).containsExactlyInAnyOrder("1 Ann null 3", "2 Bo Ghent 1");
    assertThat(project.rows("history"))
        .containsExactlyInAnyOrder("1 Ann Oslo 3 4", "1 null Oslo 4 null");
    assertThat(project.rows("direct")).containsExactlyInAnyOrder("1 3", "2 1", "9 1", "null 5");
  }

  @Test
  void quarantinedRowsAreKeptAndCanBeReplayed() {
    String sql =
        """
        CREATE STREAMING TABLE orders (CONSTRAINT small EXPECT (id < %d) ON VIOLATION QUARANTINE)
        AS SELECT * FROM STREAM read_files('in', format => 'json', schema => 'id INT');
        CREATE TEMPORARY VIEW later (CONSTRAINT not_first EXPECT (id > 1) ON VIOLATION QUARANTINE) AS SELECT id FROM orders;
        CREATE MATERIALIZED VIEW few (CONSTRAINT not_second EXPECT (id != 2) ON VIOLATION QUARANTINE) AS SELECT id FROM later;
        """;
    project.with("in/1.json", "{\"id\": 1}\n{\"id\": 2}\n{\"id\": 3}\n{\"id\": 4}\n{\"id\": 5}\n");
    project.with("a.sql", sql.formatted(4)).runWell();

    assertThat(ids("orders_quarantine")).containsExactlyInAnyOrder(4, 5);
    assertThat(ids("later_quarantine")).containsExactly(1);
    assertThat(ids("few_quarantine")).containsExactly(2);
    assertThat(ids("few")).containsExactly(3);

    project.with("a.sql", sql.formatted(5)).replay("orders");

    assertThat(ids("orders")).containsExactlyInAnyOrder(1, 2, 3, 4);
    assertThat(ids("orders_quarantine")).containsExactly(5);
  }

  private List<Integer> ids(String table) {
    return project.table(table).select("id").as(Encoders.INT()).collectAsList();
  }

  @Test
  void failureNamesItsLineAndSparesOtherBranches() {
    project
        .with("in/a.csv", "at,id\n2025-01-01 10:00:00,1\n")
        .with(
            "a.sql",
            """
            CREATE MATERIALIZED VIEW refused (CONSTRAINT small EXPECT (id < 1) ON VIOLATION FAIL UPDATE) AS SELECT 1 AS id;
            CREATE MATERIALIZED VIEW below AS SELECT * FROM refused;
            CREATE MATERIALIZED VIEW renamed (a INT)
            AS SELECT 1 AS b;
            CREATE TEMPORARY VIEW v AS SELECT * FROM STREAM read_files('in/*.csv', schema => 'at TIMESTAMP, id INT');
            CREATE STREAMING TABLE marked (id INT, origin STRING DEFAULT 'web') TBLPROPERTIES ('delta.feature.allowColumnDefaults' = 'supported')
            AS SELECT v.id FROM STREAM(v) WATERMARK at DELAY OF INTERVAL 1 HOUR WHERE id > 0;
            CREATE MATERIALIZED VIEW strict AS SELECT CAST('1/2' AS INT) AS id;
            CREATE STREAMING TABLE strict_stream AS SELECT to_date('no day ' || id) AS day FROM STREAM(v);
            """);

    RunResult result = project.run(RunOptions.defaults());

    assertThat(result.node("refused"))
        .isInstanceOfSatisfying(
            NodeOutcome.Failed.class,
            failed -> assertThat(failed.error()).hasMessageContaining("small"));
    assertThat(result.node("below")).isInstanceOf(NodeOutcome.Skipped.class);
    assertThat(result.node("renamed"))
        .isInstanceOfSatisfying(
            NodeOutcome.Failed.class,
            failed -> assertThat(failed.location()).isEqualTo("p/a.sql:4"));
    assertThat(List.of(result.node("strict"), result.node("strict_stream")))
        .allSatisfy(
            node ->
                assertThat(((NodeOutcome.Failed) node).error())
                    .hasMessageContaining("spark.sql.ansi.enabled=false"));
    assertThat(result.node("marked")).isInstanceOf(NodeOutcome.Done.class);
    assertThat(project.rows("marked")).containsExactly("1 web");
  }

  @Test
  @Tag("quick")
  void namesKeepTheirMeaningAndViewsTheirSettings() {
    project
        .with(
            "a.sql",
            """
            CREATE MATERIALIZED VIEW t AS SELECT 1 AS id;
            CREATE VIEW stored AS WITH t AS (SELECT 9 AS id) SELECT LIVE.t.id FROM LIVE.t;
            CREATE MATERIALIZED VIEW hidden AS WITH t AS (SELECT 9 AS id)
              SELECT x.id, t.id AS own, (SELECT id FROM default.t x) AS plain, stored.id AS seen
              FROM LIVE.t x, t, stored;
            SET TIME ZONE 'Asia/Tokyo';
            CREATE TEMPORARY VIEW clock AS SELECT hour(timestamp_seconds(0)) AS hour;
            """)
        .with(
            "b.sql",
            """
            USE CATALOG main;
            CREATE MATERIALIZED VIEW a.orders AS SELECT * FROM VALUES (1), (2) AS v(id);
            CREATE MATERIALIZED VIEW b.orders AS SELECT 2 AS id;
            CREATE MATERIALIZED VIEW a.matched AS SELECT main.a.orders.id, hour FROM a.orders, clock
              WHERE EXISTS (SELECT 1 FROM b.orders WHERE a.orders.id = b.orders.id);
            """)
        .runWell();

    assertThat(project.rows("hidden")).containsExactly("1 9 1 1");
    assertThat(project.rows("main/a/matched")).containsExactly("2 9");
  }
}
