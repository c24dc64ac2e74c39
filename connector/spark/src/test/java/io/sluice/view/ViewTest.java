package io.sluice.view;

import static io.sluice.source.Reading.assertFails;
import static io.sluice.source.Reading.define;
import static io.sluice.source.Reading.scan;
import static io.sluice.testing.TestSpark.ids;
import static io.sluice.testing.TestSpark.values;
import static io.sluice.testing.TestTable.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.catalog.Views;
import io.sluice.error.ErrorCode;
import io.sluice.source.Reading;
import io.sluice.source.Reading.Consumer;
import io.sluice.source.Reading.Scan;
import io.sluice.spec.Expectation;
import io.sluice.spec.Expectation.Action;
import io.sluice.spec.Expectation.Tolerance;
import io.sluice.spec.ViewSpec;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestSpark;
import java.math.BigDecimal;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ViewTest extends TableTest {
  private final SparkSession spark = TestSpark.session();

  @AfterEach
  void dropViews() {
    SessionViews views = new SessionViews(spark);
    views.names().forEach(views::drop);
  }

  @Test
  @Tag("quick")
  void runsNoJobFollowsItsTableAndPassesFiltersThrough() {
    table.write().append(values("id, note", "(1, 'a')"));
    Dataset<Row> frame = Reading.read(table).where("id > 0");
    List<String> files = table.entries();

    assertThat(TestSpark.jobsOf(() -> define("orders", frame, rule(Action.DROP, "id <> 3"))))
        .isZero();
    assertThat(table.entries()).isEqualTo(files);

    table.write().append(values("id, note", "(2, 'b')"));
    assertThat(scan(spark.sql("SELECT id FROM live.orders WHERE id = 2")))
        .isEqualTo(new Scan(List.of("2"), 1, List.of("id")));
    assertFails(ErrorCode.UNSUPPORTED, () -> spark.sql("DELETE FROM live.orders"), "virtual view");

    table.write().reset();
    table.write().append(values("id, note", "(3, 'c'), (4, 'd')"));
    assertThat(rows("orders")).containsExactly("4 d");
  }

  @Test
  void followsItsWritersPredicateAndItsTablesColumns() {
    table.write("shared.writer_id", "a", "shared.where", "id < 10").append(1);
    Dataset<Row> own = Reading.read(table, "shared.writer_id", "a");
    define("own", own.where("id > 0"));
    define("files", Reading.read(table).select("id", "_metadata.file_name"));

    table
        .write("shared.writer_id", "a", "shared.where", "id > 10")
        .overwrite(values("id, note", "(11, 'new')"));

    assertThat(rows("own")).containsExactly("11 new");
    assertThat(rows("files")).singleElement().asString().startsWith("11 part-");
  }

  @Test
  void seesFilesThatAreAddedOrOverwritten() throws Exception {
    String folder = lake.resolve("day1").toString();
    ids(1).write().parquet(folder);
    define("folder", spark.read().parquet(folder));
    define("pattern", spark.read().parquet(lake + "/day*"));
    define("nested", ids(1, 2, 3).where(functions.col("id").isin(spark.read().parquet(folder))));

    ids(2).write().mode("append").parquet(folder);
    assertThat(rows("folder")).containsExactly("1", "2");
    ids(3).write().mode("overwrite").parquet(folder);
    assertThat(rows("folder")).containsExactly("3");
    assertThat(rows("nested")).containsExactly("3");
    assertThat(rows("pattern")).containsExactly("3");

    String output = lake.resolve("output").toString();
    DataStreamWriter<Row> copy =
        spark
            .readStream()
            .schema("id INT")
            .parquet(lake + "/day*")
            .writeStream()
            .option("checkpointLocation", lake.resolve("checkpoint").toString())
            .trigger(Trigger.AvailableNow());
    copy.start(output).awaitTermination();
    define("streamed", spark.read().parquet(output));
    ids(4).write().parquet(lake.resolve("day2").toString());
    copy.start(output).awaitTermination();
    assertThat(rows("pattern")).containsExactly("3", "4");
    assertThat(rows("streamed")).containsExactly("3", "4");
  }

  @Test
  void isReadUnderEveryNameAndJoinsItself() {
    define("Orders", ids(9));
    define("ORDERS", ids(1, 2));

    for (String query :
        List.of(
            "SELECT pipeline.live.orders.id FROM PIPELINE.Live.orders",
            "WITH o AS (SELECT * FROM live.orders) SELECT a.id FROM o a JOIN o b ON a.id = b.id",
            "SELECT a.id FROM live.orders a JOIN live.orders b ON a.id + b.id = 3",
            "SELECT * FROM range(5) r WHERE EXISTS (SELECT 1 FROM live.orders WHERE orders.id ="
                + " r.id)",
            "SELECT * FROM IDENTIFIER('live.' || 'orders')")) {
      assertThat(text(spark.sql(query))).as(query).containsExactly("1", "2");
    }
    Dataset<Row> left = byFormat("orders");
    Dataset<Row> right = spark.table("live.orders");
    assertThat(text(left.join(right, left.col("id").lt(right.col("id"))).toDF("a", "b")))
        .containsExactly("1 2");

    assertFails(ErrorCode.VIEW_MISSING, () -> byFormat("order"), "Did you mean 'ORDERS'");
    assertFails(
        ErrorCode.OPTION_CONFLICT,
        () -> spark.read().option("versionAsOf", 1).table("live.orders"),
        "versionAsOf");
    assertFails(
        ErrorCode.OPTION_CONFLICT,
        () -> spark.sql("SELECT * FROM live.orders VERSION AS OF 1"),
        "time travel");
    assertFails(
        ErrorCode.OPTION_CONFLICT,
        () ->
            spark
                .read()
                .format("pipeline")
                .option("pipeline_view_name", "orders")
                .option("shared.writer_id", "a")
                .load(),
        "shared.writer_id");
    assertFails(
        ErrorCode.SCHEMA_INVALID, () -> define("twice", ids(1).select("id", "id")), "two columns");
  }

  @Test
  void belongsToItsSessionAndItsClones() {
    define("orders", ids(1));
    SparkSession clone = ((org.apache.spark.sql.classic.SparkSession) spark).cloneSession();
    define("orders", ids(2));
    define("cloned", clone.range(1).toDF());

    assertThat(text(clone.table("live.orders"))).containsExactly("1");
    assertThat(clone.sql("SHOW TABLES IN pipeline.live").count()).isEqualTo(2);
    assertThat(spark.catalog().tableExists("pipeline.live.cloned")).isFalse();
    assertThatThrownBy(() -> spark.newSession().table("pipeline.live.orders"))
        .hasMessageContaining("TABLE_OR_VIEW_NOT_FOUND");
    assertThat(text(spark.sql("SHOW FUNCTIONS LIKE '*orders*'"))).isEmpty();
    assertThat(text(spark.sql("SHOW TABLES LIKE '*orders*'"))).isEmpty();
  }

  @Test
  void hidesOnlyItsNamesakeInADatabaseNamedLive() {
    spark.sql("CREATE DATABASE live LOCATION '%s'".formatted(lake.resolve("live")));
    try {
      spark.sql("CREATE TABLE live.orders USING parquet AS SELECT 1 AS id");
      define("other", ids(3));
      assertThat(rows("orders")).containsExactly("1");
      define("orders", spark.table("live.orders").selectExpr("id + 1"));
      assertThat(rows("orders")).containsExactly("2");
      spark.sql("DROP VIEW live.orders");
      assertThat(rows("orders")).containsExactly("1");
    } finally {
      spark.sql("DROP DATABASE live CASCADE");
    }
    assertThat(rows("other")).containsExactly("3");
  }

  @Test
  void followsARedefinitionBeneathIt() {
    define("base", values("id, note", "(1, 'a')"));
    Dataset<Row> base = spark.table("live.base");
    define("filtered", base.where("id > 0"));
    define("starred", spark.table("live.filtered"));
    define("listed", spark.sql("SELECT * FROM live.filtered"));
    define(
        "summed",
        base.selectExpr("id + 1 AS next", "id IS NULL AS absent").groupBy("absent").sum("next"));
    define("paired", base.as("a").join(base.as("b"), "id").select("id", "b.note"));
    define("widened", base.selectExpr("id + 1L AS next"));
    define("united", base.select("id").union(ids(7)));
    define(
        "shared",
        spark.sql(
            "WITH b AS (SELECT id FROM live.base) SELECT * FROM b UNION ALL SELECT * FROM b"));

    define("base", values("note, id", "('b', 2), ('c', 3)"));
    assertThat(rows("starred")).containsExactly("b 2", "c 3");
    assertThat(rows("listed")).containsExactly("2 b", "3 c");
    assertThat(rows("paired")).containsExactly("2 b", "3 c");
    assertThat(rows("united")).containsExactly("2", "3", "7");
    assertThat(rows("shared")).containsExactly("2", "2", "3", "3");

    define("base", values("id, note", "(CAST(NULL AS INT), 'n')"));
    assertThat(rows("united")).containsExactly("7", "null");

    define("base", values("id, extra", "(5000000000.5D, true), (NULL, false)"));
    assertThat(rows("starred")).containsExactly("5.0000000005E9 true");
    assertThat(text(spark.sql("DESCRIBE live.starred").select("col_name")))
        .containsExactly("extra", "id");
    assertThat(rows("summed")).containsExactly("false 5.0000000015E9", "true null");
    assertFails(ErrorCode.VIEW_OUTDATED, () -> rows("paired"), "'paired'", "note");
    assertFails(ErrorCode.VIEW_OUTDATED, () -> rows("widened"), "computes with column 'id'");
    assertFails(ErrorCode.VIEW_OUTDATED, () -> rows("united"), "was INT, and is now DOUBLE");

    spark.sql("DROP TABLE pipeline.live.base");
    assertFails(ErrorCode.VIEW_OUTDATED, () -> rows("starred"), "'base' was dropped");
  }

  @Test
  void aCycleIsRefusedWithItsPathAndChangesNothing() {
    define("a", ids(1));
    define("b", spark.sql("SELECT * FROM range(3) WHERE id IN (SELECT id FROM live.a)"));
    define("c", byFormat("b"));

    assertFails(ErrorCode.VIEW_CYCLE, () -> define("A", spark.table("live.a").limit(0)), "A -> a");
    assertFails(ErrorCode.VIEW_CYCLE, () -> define("a", spark.table("live.c")), "a -> c -> b -> a");
    assertThat(rows("c")).containsExactly("1");

    define("d", ids(4));
    Runnable late = Views.prepare(new ViewSpec("a", List.of()), spark.table("live.d"));
    define("d", spark.table("live.a"));
    assertFails(ErrorCode.VIEW_CYCLE, late, "a -> d -> a");
  }

  @Test
  void aStreamingFrameGivesAViewForStreams() throws Exception {
    table
        .writer("east")
        .append(
            values(
                "id, at",
                "(1, TIMESTAMP '2020-01-01 00:00:00'), (-1, TIMESTAMP '2020-01-01 00:00:01'), (2,"
                    + " TIMESTAMP '2020-01-01 01:00:00')"));
    define(
        "events",
        Reading.stream(table, "shared.writer_id", "east").withWatermark("at", "1 minute"),
        rule(Action.DROP, "id > 0 AND at < current_timestamp()"),
        rule(Action.FAIL, "id < 9"));
    define(
        "counts",
        spark
            .readStream()
            .table("live.events")
            .groupBy(functions.window(functions.col("at"), "1 minute"))
            .count());
    define("labels", values("count, label", "(1L, 'one')"));

    List<String> seen = new CopyOnWriteArrayList<>();
    spark
        .readStream()
        .format("pipeline")
        .option("pipeline_view_name", "counts")
        .load()
        .writeStream()
        .option("checkpointLocation", lake.resolve("checkpoint").toString())
        .trigger(Trigger.AvailableNow())
        .foreachBatch(
            (Dataset<Row> batch, Long id) -> {
              seen.addAll(
                  text(
                      batch
                          .join(batch.sparkSession().table("live.labels"), "count")
                          .select("window.start", "label")));
            })
        .start()
        .awaitTermination();

    assertThat(seen).containsExactly("2020-01-01 00:00:00 one");
    assertThat(spark.sql("SELECT * FROM STREAM(live.events)").isStreaming()).isTrue();
    assertFails(ErrorCode.OPTION_CONFLICT, () -> rows("events"), "streaming view", "readStream");
    assertFails(
        ErrorCode.OPTION_CONFLICT, () -> spark.readStream().table("live.labels"), "batch view");
    define("events", ids(1));
    assertFails(
        ErrorCode.VIEW_OUTDATED, () -> spark.readStream().table("live.counts"), "now a batch view");
  }

  @Test
  void aRuleOnAStreamUsesTheTimeOfEachBatch() {
    table.write().append(values("id, at", "(1, TIMESTAMP '2020-01-01')"));
    define("past", Reading.stream(table), rule(Action.DROP, "at <= current_timestamp"));
    Dataset<Row> past = spark.readStream().table("live.past").select("id");
    table.write().append(ids(2).withColumn("at", functions.current_timestamp()));

    assertThat(new Consumer(lake.resolve("checkpoint")).drain(past)).containsExactly("1", "2");
  }

  @Test
  @Tag("quick")
  void rulesLetOnlyTruePass() {
    String folder = lake.resolve("raw").toString();
    values(
            "id, qty, tags",
            "(1, '5', array(1)), (2, 'x', array(1)), (3, NULL, array(1)), (4, '50', array(1)), (5,"
                + " '5', array(0)), (6, '5', array(1))")
        .write()
        .parquet(folder);
    Dataset<Row> raw = spark.read().parquet(folder);
    Expectation small = rule(Action.DROP, "CAST(qty AS INT) BETWEEN 1 AND 9");

    define(
        "kept",
        raw,
        small,
        rule(Action.QUARANTINE, "forall(tags, tag -> 1 / tag > 0)"),
        rule(Action.WARN, "id < 6"));
    assertThat(scan(spark.table("live.kept").select("id")).rows()).containsExactly("1", "6");
    TestSpark.withSetting(
        "spark.sql.codegen.wholeStage",
        "true",
        () -> assertThat(spark.table("live.kept").count()).isEqualTo(2));

    define("strict", raw, small, rule(Action.FAIL, "qty IS NOT NULL"));
    assertFails(
        ErrorCode.EXPECTATION_FAILED,
        () -> rows("strict"),
        "Cannot read 'strict'",
        "rule 'fail'",
        "qty=NULL");

    define("checked", raw, rule(Action.FAIL, "id > 0"), rule(Action.DROP, "1 = 1"));
    assertThat(scan(spark.table("live.checked").select("id")).columns()).containsExactly("id");

    // The rule must meet neither the rows that the view's join leaves out, nor the other table's.
    define("joined", raw.join(ids(1), "id"), rule(Action.FAIL, "id = 1"));
    assertThat(text(spark.table("live.joined").join(raw, "id").select("id"))).containsExactly("1");
  }

  @Test
  void rulesThatAViewCannotHonourAreRefused() {
    Expectation tolerant =
        new Expectation(
            "few", "id > 0", Action.FAIL, new Tolerance.Fraction(new BigDecimal("0.1")));
    Expectation aggregate =
        new Expectation(
            "any", "count(*) > 0", Expectation.Type.AGGREGATE, Action.WARN, Tolerance.NONE);

    assertFails(ErrorCode.UNSUPPORTED, () -> define("v", ids(1), tolerant), "'few'", "10%");
    assertFails(ErrorCode.UNSUPPORTED, () -> define("v", ids(1), aggregate), "'any'");
    assertFails(
        ErrorCode.EXPRESSION_INVALID,
        () -> define("v", ids(1), rule(Action.WARN, "absent > 0")),
        "absent");
    assertThat(spark.catalog().tableExists("live.v")).isFalse();
  }

  private List<String> rows(String view) {
    return text(spark.table("live." + view));
  }

  private Dataset<Row> byFormat(String view) {
    return spark.read().format("pipeline").option("pipeline_view_name", view).load();
  }

  private static Expectation rule(Action action, String sql) {
    return new Expectation(action.label(), sql, action, Tolerance.NONE);
  }
}
