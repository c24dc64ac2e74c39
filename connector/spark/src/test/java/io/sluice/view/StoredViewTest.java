package io.sluice.view;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.nio.file.Path;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StoredViewTest {
  private final SparkSession spark = TestSpark.session().newSession();

  @BeforeEach
  void createTable(@TempDir Path warehouse) {
    spark.conf().set("spark.sql.catalog.pipeline.warehouse", warehouse.toString());
    spark.range(3).write().format("pipeline").option("table_name", "pipeline.raw.t").save();
  }

  @Test
  void viewOfTheCatalogFollowsItsTableAndIsListedDescribedAndDropped() {
    spark.sql("USE pipeline.raw");
    store(
        spark.sql("SELECT id FROM t WHERE id > 1"),
        "pipeline.gold.v",
        Map.of("metadata.columns.id.comment", "Key"));
    spark.sql("USE spark_catalog.default");
    spark.range(7, 8).createOrReplaceTempView("t");
    spark.sql("INSERT INTO pipeline.raw.t VALUES (5)");

    assertThat(
            TestTable.text(
                spark.sql(
                    "SELECT v.id FROM pipeline.gold.v JOIN pipeline.gold.v w ON v.id = w.id")))
        .containsExactly("2", "5");
    assertThat(TestTable.text(spark.sql("DESCRIBE pipeline.gold.v")))
        .containsExactly("id bigint Key");
    assertThat(TestTable.text(spark.sql("SHOW TABLES IN pipeline.gold")))
        .containsExactly("gold v false");
    assertThatThrownBy(() -> spark.sql("DELETE FROM pipeline.gold.v"))
        .hasMessageContaining("it is a stored view");
    assertThatThrownBy(
            () ->
                spark
                    .range(1)
                    .write()
                    .format("pipeline")
                    .option("table_name", "pipeline.gold.v")
                    .save())
        .hasMessageContaining("it is a stored view");
    assertThatThrownBy(
            () -> store(spark.sql("SELECT * FROM pipeline.gold.v"), "pipeline.gold.v", Map.of()))
        .hasMessageContaining("VIEW_CYCLE");

    spark.sql("DROP VIEW pipeline.gold.v");
    assertThat(spark.catalog().tableExists("pipeline.gold.v")).isFalse();
  }

  @Test
  void viewOfTheSessionCatalogIsSparksOwnAndWhatCannotBeStoredIsRefused() {
    Dataset<Row> query = spark.sql("SELECT * FROM pipeline.raw.t");
    store(query, "stored_view", Map.of("metadata.comment", "it's \\"));
    assertThat(spark.sql("DESCRIBE EXTENDED stored_view").collectAsList().toString())
        .contains("[Type,VIEW,]", "[Comment,it's \\,]");
    assertThat(spark.table("stored_view").count()).isEqualTo(3);
    store(query, "stored_view", Map.of("refresh", "reset"));
    assertThat(spark.catalog().tableExists("stored_view")).isFalse();

    spark.range(1).createOrReplaceTempView("passing");
    assertThatThrownBy(() -> store(query.where("id > 0"), "pipeline.a.v", Map.of()))
        .hasMessageContaining("Set view_definition");
    assertThatThrownBy(() -> store(spark.sql("SELECT * FROM passing"), "pipeline.a.v", Map.of()))
        .hasMessageContaining("no temporary");
    assertThatThrownBy(
            () ->
                store(
                    query, "pipeline.a.v", Map.of("view_definition", "DROP TABLE pipeline.raw.t")))
        .hasMessageContaining("its SQL fails");
    assertThatThrownBy(
            () -> store(query, "pipeline.raw.t", Map.of("view_definition", "SELECT 1 AS id")))
        .hasMessageContaining("a table has that name");
    assertThatThrownBy(() -> store(query, "pipeline.a.v", Map.of("expect.a", "id > 0")))
        .hasMessageContaining("does not apply to a stored view");
  }

  private static void store(Dataset<Row> rows, String name, Map<String, String> options) {
    rows.write()
        .format("pipeline")
        .option("table_type", "view")
        .option("table_name", name)
        .options(options)
        .save();
  }
}
