package io.sluice.run.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.run.Pipeline;
import io.sluice.testing.CommitTags;
import io.sluice.testing.Loopback;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestPostgres;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("services")
class JdbcSourceTest extends ExternalTest {
  private static TestPostgres database;

  @BeforeAll
  static void start(@TempDir Path folder) throws IOException, SQLException {
    database = new TestPostgres(folder);
    database.execute(
        """
        CREATE TABLE orders ("Id" INT, sku TEXT, price NUMERIC(6, 2), placed TIMESTAMPTZ, note TEXT);
        INSERT INTO orders SELECT n, 'sku' || n, n * 1.5, TIMESTAMPTZ '2024-01-01 00:00Z' + n * INTERVAL '1 day', 'it''s'
          FROM generate_series(1, 9) n;
        INSERT INTO orders (sku) VALUES ('none')\
        """);
  }

  @AfterAll
  static void stop() throws IOException {
    database.close();
  }

  @Test
  void filterAndSelectsRunInTheDatabase() throws IOException {
    Dataset<Row> rows =
        read(
            source(
                "dbtable: orders",
                "filter: \"Id > 7 AND note = 'it\\\\'s'\", selects: [sku, price]"));

    assertThat(TestTable.text(rows)).containsExactly("sku8 12.00", "sku9 13.50");
    assertThat(database.log())
        .filteredOn(line -> line.contains("\"Id\" > 7"))
        .singleElement()
        .asString()
        .contains("SELECT \"sku\",\"price\" FROM orders", "\"note\" = 'it''s'");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "dbtable: orders, partitionColumn: id",
        "dbtable: orders, partitionColumn: price",
        "dbtable: orders, partitionColumn: Id, lowerBound: 3, upperBound: 7",
        "query: 'SELECT * FROM orders; ', partitionColumn: placed"
      })
  void partitionedReadGivesEachRowOnce(String options) {
    List<Row> rows =
        read(source(options + ", numPartitions: 3", ""))
            .selectExpr("sku", "spark_partition_id()")
            .collectAsList();

    assertThat(rows.stream().map(row -> row.getString(0))).hasSize(10).doesNotHaveDuplicates();
    assertThat(rows.stream().map(row -> row.getInt(1)).distinct()).hasSize(3);
  }

  @Test
  void queryRunsWithTheDriversOptionsAndMayBeEmpty() {
    Dataset<Row> name =
        read(
            source(
                "query: \"SELECT current_setting('application_name') -- mine\", ApplicationName:"
                    + " shop",
                ""));

    assertThat(TestTable.text(name)).containsExactly("shop");
    assertThat(name.queryExecution().toString()).doesNotContain(TestPostgres.PASSWORD);
    assertThat(
            read(source(
                    "query: SELECT * FROM orders WHERE false, partitionColumn: id, numPartitions:"
                        + " 3",
                    ""))
                .collectAsList())
        .isEmpty();
  }

  @Test
  void commitSaysThatTheDatabaseHasNoVersion(@TempDir Path folder) {
    TestTable copy = TestTable.local(folder.resolve("copy"));

    copy.write("pipeline_name", "p", "node_name", "n").append(read(source("dbtable: orders", "")));

    assertThat(CommitTags.last(copy).path("sluice.inputs").asText())
        .endsWith("[{\"kind\":\"unknown\",\"source\":\"JDBC\",\"stream\":false}]}");
  }

  @Test
  void runAfterAFailedOneKnowsTheRowsThatItHasCommitted() throws SQLException {
    database.execute(
        "CREATE TABLE polled (id INT, at TIMESTAMP); INSERT INTO polled VALUES (1, '2024-01-01'),"
            + " (-1, NULL)");
    TestPipeline project = new TestPipeline(lake.resolve("polling"));
    project.withNodes(
        """
        - name: a
          source: %s
          expectations: [{name: positive, expr: id > 0, action: quarantine}]
          sinks: [{table_name: a, mode: append}]
        - {name: plain, source: %s, sinks: [{table_name: plain, mode: append}]}
        - {name: broken, source: {path: absent, format: csv}}
        """
            .formatted(
                source("dbtable: polled", "selects: [id, at, 'map(1, id) AS m', now() AS loaded]"),
                source("dbtable: polled", "selects: [id]")));
    Pipeline pipeline = Pipeline.load(TestSpark.session().newSession(), project.folder());
    TestTable table = TestTable.local(project.table("a"));

    assertThat(pipeline.run().succeeded()).isFalse();
    pipeline.run();
    assertThat(table.ids()).containsExactly(1);
    assertThat(table.quarantine().ids()).containsExactly(-1);
    assertThat(CommitTags.last(table).path("sluice.inputs").asText()).contains("JDBC");

    database.execute("UPDATE polled SET at = at + INTERVAL '1 microsecond'");
    pipeline.run();
    assertThat(table.ids()).containsExactly(1, 1);

    database.execute("INSERT INTO polled VALUES (2, NULL)");
    pipeline.run();
    assertThat(TestTable.local(project.table("plain")).ids()).containsExactly(-1, 1, 2);
  }

  @Test
  void refusalsSayWhatToCheckAndHoldNoPassword() {
    assertFails(
        () -> read(source("dbtable: ordres", "")),
        ErrorCode.SOURCE_FAILED,
        database.url(),
        "\"ordres\" does not exist");
    assertFails(
        () -> read(source("dbtable: orders, partitionColumn: sku, numPartitions: 2", "")),
        ErrorCode.OPTION_INVALID,
        "[Id, price, placed]");
    assertFails(
        () -> read(withUrl(database.url() + "?user=ada&password=hunter3")),
        ErrorCode.SERVER_FAILED,
        "refused the login");
    assertFails(
        () -> read(withUrl(database.url() + "?password=hunter%zz")),
        ErrorCode.SOURCE_FAILED,
        "URL");
  }

  @Test
  void stoppedOrSilentServerIsAClearError() throws IOException {
    database.close();
    try {
      assertFails(
          () -> read(withUrl(database.url() + "?user=ada&password=hunter2")),
          ErrorCode.SERVER_FAILED,
          database.url(),
          "cannot be reached");
    } finally {
      database.start();
    }
    try (ServerSocket silent = Loopback.silentServer()) {
      String url =
          "jdbc:postgresql://127.0.0.1:%d/d?sslmode=disable&loginTimeout=1&password=hunter2"
              .formatted(silent.getLocalPort());
      assertFails(() -> read(withUrl(url)), ErrorCode.SERVER_FAILED, "timed out");
    }
  }

  private static String source(String options, String shaping) {
    return "{format: jdbc, reader_kwargs: {url: '%s', user: ada, password: %s, %s}, %s}"
        .formatted(database.url(), TestPostgres.PASSWORD, options, shaping);
  }

  private static String withUrl(String url) {
    return "{format: jdbc, reader_kwargs: {url: '%s', dbtable: orders}}".formatted(url);
  }
}
