package io.sluice.statement;

import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.Sluice;
import io.sluice.error.ErrorCode;
import io.sluice.interop.Unchecked;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestStream;
import io.sluice.testing.TestTable;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What statements do to rows, the same in each catalog. */
abstract class StatementContract extends SqlTest {
  @Test
  void insertsMatchColumnsByPositionNameOrList() {
    sql(
        "CREATE TABLE $t (id INT NOT NULL, price DOUBLE, day DATE, box STRUCT<lo: INT, hi: INT>)"
            + " USING pipeline",
        "INSERT INTO $t VALUES (1L, 2.5, '2024-01-31', struct(10, 90))",
        "INSERT INTO $t BY NAME SELECT named_struct('hi', 9, 'lo', 1) AS box, 2 AS ID",
        "WITH one AS (SELECT 7 AS a, 3 AS b) INSERT INTO $t (price, id) SELECT * FROM one",
        "EXPLAIN INSERT INTO $t (id) VALUES (9)");
    sql("DECLARE OR REPLACE target = '$t'", "INSERT INTO IDENTIFIER(target) (id) SELECT 4");

    assertThat(result().committer()).isEqualTo("kernel");
    assertThat(table.rows())
        .containsExactly(
            "1 2.5 2024-01-31 {10, 90}",
            "2 null null {1, 9}",
            "3 7.0 null null",
            "4 null null null");
    refuses(
        ErrorCode.SCHEMA_MISMATCH, "INSERT INTO $t VALUES (5, 1.0)", "has 2 columns", "id, price");
    refuses(
        ErrorCode.SCHEMA_MISMATCH, "INSERT INTO $t BY NAME SELECT 5 AS id, 1 AS prize", "prize");
    refuses(ErrorCode.VALUE_INVALID, "INSERT INTO $t (id) VALUES (5000000000)", "5000000000");
    refuses(ErrorCode.CONSTRAINT_VIOLATED, "INSERT INTO $t (price) VALUES (1)", "NOT NULL");
    refuses(
        ErrorCode.OPTION_UNKNOWN,
        "INSERT INTO $t WITH ('refesh' = 'full') (id) VALUES (5)",
        "refresh");
  }

  @Test
  @Tag("quick")
  void storedRulesComeBeforeCastsAndNullChecks() {
    sql(
        """
        CREATE TABLE $t (id INT NOT NULL, qty TINYINT, price DOUBLE) USING pipeline TBLPROPERTIES (
          'expect_or_drop.known' = 'id IS NOT NULL', 'expect_or_quarantine.small' = 'qty BETWEEN 1 AND 99')\
        """,
        "INSERT INTO $t VALUES (1, 5, 1.5), (NULL, 5, 1.5), (2, 1000, 1.5)");
    assertThat(session().conf().get("spark.pipeline.last_result"))
        .contains("\"rows_in\":3,\"rows_written\":1,\"rows_quarantined\":1,\"rows_dropped\":1");

    sql("INSERT INTO $t (id, price) VALUES (3, 12.25)");

    assertThat(table.rows()).containsExactly("1 5 1.5");
    assertThat(query("SELECT id, qty, price, _failed_expectations FROM $t_quarantine"))
        .containsExactly("2 1000 1.5 [small]", "3 null 12.25 [small]");
  }

  @Test
  void overwritesReplaceWhatTheyNameAndKeepTheDefinition() {
    sql(
        "CREATE TABLE $t (id BIGINT, p STRING, q INT) USING pipeline PARTITIONED BY (p, q)",
        "INSERT INTO $t VALUES (1, 'a', 1), (2, 'a', 2), (3, 'b', 1), (9, 'c', 1)",
        "INSERT OVERWRITE $t PARTITION (p = 'a', q) VALUES (4, 2)");
    assertThat(table.ids()).containsExactly(3, 4, 9);

    sql(
        "SET spark.sql.sources.partitionOverwriteMode=dynamic",
        "INSERT OVERWRITE $t VALUES (5, 'b', 1)");
    assertThat(table.ids()).containsExactly(4, 5, 9);

    sql("INSERT INTO $t REPLACE WHERE p = 'a' OR id + 1 > 8 VALUES (6, 'a', 1)");
    assertThat(table.ids()).containsExactly(5, 6);
    refuses(
        ErrorCode.ROW_OUTSIDE_CONDITION, "INSERT INTO $t REPLACE WHERE p = 'a' VALUES (7, 'z', 1)");

    values("id, p, q", "(7, 'b', 1)")
        .write()
        .format("pipeline")
        .partitionBy("p", "q")
        .mode("overwrite")
        .saveAsTable(name);
    assertThat(table.ids()).containsExactly(6, 7);

    sql(
        "RESET spark.sql.sources.partitionOverwriteMode",
        "INSERT OVERWRITE $t SELECT CAST(id + 2 AS INT), p, q FROM $t WHERE p = 'a'");
    assertThat(table.rows()).containsExactly("8 a 1");
    assertThat(table.schema()).isEqualTo("struct<id:bigint,p:string,q:int>");
    assertThat(table.<scala.collection.Seq<String>>detail("partitionColumns").size()).isEqualTo(2);
  }

  @Test
  void eachStatementStaysInsideItsWritersRows() {
    sql(
        "CREATE TABLE $t (id INT) USING pipeline TBLPROPERTIES ('shared' = 'true',"
            + " 'expect_or_quarantine.pos' = 'id > 0')");
    refuses(ErrorCode.WRITER_ID_MISSING, "INSERT INTO $t VALUES (1)");
    sql("INSERT INTO $t WITH ('shared.writer_id' = 'west') VALUES (1), (2), (-1)");
    for (String ownerless :
        List.of("DELETE FROM $t", "TRUNCATE TABLE $t", "INSERT OVERWRITE $t VALUES (3)")) {
      refuses(ErrorCode.WRITER_ID_MISSING, ownerless, "west");
    }

    sql(
        "SET spark.pipeline.writer_id=east",
        "INSERT INTO $t VALUES (7)",
        "INSERT OVERWRITE $t VALUES (1), (2), (-2)",
        "DELETE FROM $t WHERE id = 1 OR _pipeline_writer = 'west'");
    assertThat(table.rows()).containsExactly("east 2", "west 1", "west 2");
    assertThat(query("SELECT * FROM $t")).containsExactly("1", "2", "2");
    assertThat(query("SELECT o._pipeline_writer, * FROM $t o WHERE id = 2"))
        .containsExactly("east 2", "west 2");
    assertThat(TestTable.text(session().table(name).where("id = 1").select("_pipeline_writer")))
        .containsExactly("west");
    assertThat(query("SELECT * FROM $t WITH ('shared.writer_id' = 'east')")).containsExactly("2");

    sql("DELETE FROM $t");
    assertThat(table.quarantine().ids()).containsExactly(-2, -1);
    sql("INSERT INTO $t VALUES (5)", "TRUNCATE TABLE $t");
    assertThat(table.rows()).containsExactly("west 1", "west 2");
    assertThat(table.quarantine().ids()).containsExactly(-1);
    sql(
        "INSERT INTO $t WITH ('shared.writer_id' = 'north') SELECT id + 1 FROM $t WHERE id + 1 NOT"
            + " IN (SELECT id FROM $t)");
    assertThat(table.rows()).containsExactly("north 3", "west 1", "west 2");
    refuses(
        ErrorCode.SHARING_CONFLICT,
        "CREATE OR REPLACE TABLE $t USING pipeline AS SELECT 1 AS id",
        "every writer");
    refuses(
        ErrorCode.SHARING_CONFLICT,
        "ALTER TABLE $t UNSET TBLPROPERTIES ('shared')",
        "stays shared");
  }

  @Test
  void deltasOwnCommandsRunOnlyWhereNoRuleIsSkipped() {
    String merge =
        "MERGE INTO $t t USING (SELECT 2 AS id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *";
    sql(
        "CREATE TABLE $t USING pipeline AS SELECT 1 AS id",
        merge,
        "UPDATE $t SET id = 3 WHERE id = 1",
        "ALTER TABLE $t SET TBLPROPERTIES ('expect_or_drop.pos' = 'id > 0')");

    for (String unchecked :
        List.of(merge, "UPDATE $t SET id = -1", "RESTORE TABLE $t TO VERSION AS OF 0")) {
      refuses(ErrorCode.UNSUPPORTED, unchecked, "REPLACE WHERE", "merge_cdc_options");
    }
    refuses(ErrorCode.UNSUPPORTED, "DELETE FROM $t WHERE id IN (SELECT 3)", "subquery");
    sql("CREATE OR REPLACE TEMPORARY VIEW over AS SELECT -id AS id FROM $t");
    assertThatThrownBy(() -> sql("UPDATE over SET id = -1")).isInstanceOf(Exception.class);
    assertThatThrownBy(() -> sql("DELETE FROM over WHERE id = 2")).isInstanceOf(Exception.class);
    sql("DROP VIEW over", "OPTIMIZE $t");
    sql("VACUUM $t DRY RUN");

    assertThat(table.ids()).containsExactly(2, 3);
    assertThat(TestTable.text(sql("DESCRIBE HISTORY $t").select("operation")))
        .contains("MERGE", "UPDATE", "OPTIMIZE");
  }

  @Test
  void readsAreCurrentOrTravelInTime() {
    sql("CREATE TABLE $t USING pipeline AS SELECT 1 AS id");
    String first = TestTable.text(sql("DESCRIBE HISTORY $t").select("timestamp")).get(0);
    Dataset<Row> early = session().table(name);
    sql(
        "CREATE VIEW default.%s AS SELECT id FROM $t".formatted(database),
        "CACHE TABLE $t",
        "ALTER TABLE $t ADD COLUMN note STRING",
        "INSERT INTO $t VALUES (2, 'b')");

    assertThat(query("SELECT * FROM $t")).containsExactly("1 null", "2 b");
    assertThat(TestTable.text(early)).containsExactly("1", "2");
    assertThat(query("SELECT * FROM default." + database)).containsExactly("1", "2");
    assertThat(
            query(
                "SELECT a.id FROM $t a JOIN $t b ON a.id < b.id WHERE EXISTS (SELECT 1 FROM $t c"
                    + " WHERE c.id = a.id)"))
        .containsExactly("1");
    assertThat(query("SELECT * FROM $t VERSION AS OF 0")).containsExactly("1");
    assertThat(query("SELECT * FROM $t TIMESTAMP AS OF '%s'".formatted(first)))
        .containsExactly("1");
    assertThat(TestTable.text(session().read().option("versionAsOf", 0).table(name)))
        .containsExactly("1");
    sql("UNCACHE TABLE $t", "DROP VIEW default." + database);
    assertThat(session().table(name).where("id = 2").inputFiles()).hasSize(1);
  }

  @Test
  void dataFrameWritersKeepTheStoredRules() {
    sql("CREATE TABLE $t (id INT) USING pipeline TBLPROPERTIES ('expect_or_drop.pos' = 'id > 0')");
    List<Consumer<Dataset<Row>>> overwrites =
        List.of(
            rows -> rows.write().format("pipeline").mode("overwrite").saveAsTable(name),
            rows -> rows.write().format("delta").mode("overwrite").saveAsTable(name),
            rows -> rows.write().mode("overwrite").insertInto(name),
            rows -> rows.writeTo(name).using("pipeline").createOrReplace(),
            rows ->
                Unchecked.call(
                    () -> {
                      rows.writeTo(name).overwrite(functions.lit(true));
                      return rows;
                    }),
            rows ->
                rows.write().format("pipeline").mode("overwrite").option("table_name", name).save(),
            rows -> table.write().overwrite(rows));
    for (Consumer<Dataset<Row>> overwrite : overwrites) {
      overwrite.accept(TestSpark.ids(-1, 1));
      assertThat(List.of(result().rowsWritten(), result().rowsDropped())).containsExactly(1L, 1L);
    }

    TestSpark.ids(-1, 2).write().format("pipeline").mode("append").saveAsTable(name);
    TestSpark.ids(-1, 3, 30)
        .write()
        .format("pipeline")
        .option("expect_or_drop.small", "id < 9")
        .insertInto(name);
    Unchecked.call(
        () -> {
          TestSpark.ids(-1, 4).writeTo(name).append();
          return name;
        });
    TestSpark.ids(-1, 5)
        .write()
        .format("pipeline")
        .mode("append")
        .options(Map.of("catalog_name", catalog(), "schema_name", database, "table_name", "ORDERS"))
        .save();

    assertThat(table.ids()).containsExactly(1, 2, 3, 4, 5);
    assertThat(session().read().format("pipeline").option("table_name", name).load().count())
        .isEqualTo(5);
    assertThatThrownBy(() -> TestSpark.ids(6).write().format("pipeline").saveAsTable(name))
        .hasMessageContaining("ALREADY_EXISTS");
  }

  @Test
  void dataFrameWritersCreateTablesAndNameTheirQuarantine() {
    for (String writer : List.of("east", "west", "east")) {
      TestSpark.ids(1, -1)
          .write()
          .format("pipeline")
          .mode("overwrite")
          .option("shared.writer_id", writer)
          .option("expect_or_quarantine.pos", "id > 0")
          .saveAsTable(name);
    }
    TestSpark.ids(2)
        .write()
        .format("pipeline")
        .option("table_name", namespace + ".first")
        .option("sinks", "[{\"table_name\": \"%s.second\"}]".formatted(namespace))
        .save();

    assertThat(table.rows()).containsExactly("east 1", "west 1");
    assertThat(tables()).containsExactly("first", "orders", "orders_quarantine", "second");
    Sluice.sink(session(), Map.of("table_name", namespace + ".first")).purge();
    assertThat(tables()).containsExactly("orders", "orders_quarantine", "second");
  }

  @Test
  void streamsWriteAndReadByName() throws Exception {
    TestStream stream = TestStream.in(lake).add(1, -1);
    Callable<StreamingQuery> start =
        () ->
            stream
                .rows()
                .selectExpr("id % 2 AS odd", "id")
                .writeStream()
                .format("pipeline")
                .partitionBy("odd")
                .trigger(Trigger.AvailableNow())
                .option("checkpointLocation", stream.location())
                .option("shared.writer_id", "east")
                .option("expect_or_quarantine.pos", "id > 0")
                .toTable(name);
    StreamingQuery first = start.call();
    first.awaitTermination();
    sql(
        "ALTER TABLE $t SET TBLPROPERTIES ('expect_or_drop.small' = 'id < 9')",
        "INSERT INTO $t WITH ('shared.writer_id' = 'west') VALUES (1, 3)");
    stream.add(2, 20).forgetLastBatch();
    start.call().awaitTermination();
    TestStream.run(
        session()
            .readStream()
            .option("shared.writer_id", "east")
            .table(name)
            .writeStream()
            .format("pipeline")
            .option("table_name", namespace + ".copy")
            .option("checkpointLocation", stream.withCheckpoint("copy").location())
            .trigger(Trigger.AvailableNow()));

    assertThat(Sluice.resultOf(first).rowsQuarantined()).isEqualTo(1);
    assertThat(table.rows()).containsExactly("east 0 2", "east 1 1", "west 1 3");
    assertThat(table.entries()).contains("odd=0");
    assertThat(query("SELECT id FROM $t_quarantine")).containsExactly("-1");
    assertThat(query("SELECT * FROM $n.copy")).containsExactly("0 2", "1 1");
    assertThat(session().readStream().table(name).columns()).containsExactly("odd", "id");
  }

  @Test
  void proceduresListAndResetWriters() {
    sql(
        "CREATE TABLE $t (id INT) USING pipeline TBLPROPERTIES ('shared' = 'true')",
        "INSERT INTO $t WITH ('shared.writer_id' = 'east') SELECT /*+ COALESCE(1) */ * FROM VALUES"
            + " (1), (2)",
        "INSERT INTO $t WITH ('shared.writer_id' = 'west') VALUES (3)");

    assertThat(query("CALL pipeline.system.reset('$t', 'west')")).containsExactly("true");

    assertThat(
            TestTable.text(
                sql("CALL pipeline.system.writers('%s.orders')".formatted(database))
                    .selectExpr("writer_id", "rows", "files", "last_write <= now()")))
        .containsExactly("east 2 1 true", "west 0 0 true");
    refuses(ErrorCode.WRITER_ID_MISSING, "CALL pipeline.system.reset('$t')", "east");
    refuses(ErrorCode.TARGET_MISSING, "CALL pipeline.system.writers('$n.nothing')");
  }
}
