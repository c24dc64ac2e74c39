package io.sluice.statement;

import static io.sluice.testing.TestSpark.ids;
import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.ErrorCode;
import java.util.Set;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.DelegatingCatalogExtension;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TableWritePrivilege;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The options of {@code insertInto}, which Spark by itself keeps from most session tables. */
@Tag("slow")
class InsertIntoOptionsTest extends SqlTest {
  private static final String RULE = "expect_or_drop.positive";

  @Override
  protected String catalog() {
    return "spark_catalog";
  }

  @ParameterizedTest
  @ValueSource(strings = {"pipeline", "delta"})
  void aRuleAppliesToADeltaTableWhateverTheWritersFormat(String provider) {
    sql("CREATE TABLE $t (id INT) USING " + provider);

    ids(9, -9).write().option(RULE, "id > 0").insertInto(name);
    ids(1, -1).write().format("csv").option(RULE, "id > 0").mode("overwrite").insertInto(name);
    ids(2, -2).write().format("pipeline").option(RULE, "id > 0").insertInto(name);
    ids(-3).write().insertInto(name);

    assertThat(table.ids()).containsExactly(-3, 1, 2);
  }

  @Test
  void aRuleForATableOfPlainFilesIsRefused() {
    sql("CREATE TABLE $t USING parquet AS SELECT 1 AS id");

    for (String format : new String[] {"parquet", "pipeline", "delta"}) {
      table.refusesWithoutNaming(
          ErrorCode.TARGET_NOT_DELTA,
          () -> ids(-1).write().format(format).option(RULE, "id > 0").insertInto(name),
          RULE);
    }
    refuses(
        ErrorCode.TARGET_NOT_DELTA, "INSERT INTO $t WITH ('" + RULE + "' = 'id > 0') VALUES (-1)");
  }

  @Test
  void writesWithoutRulesGoWhereSparkSendsThem() {
    sql("CREATE TABLE $t USING parquet AS SELECT 1 AS id");
    session().read().parquet(table.path()).createOrReplaceTempView("files_of_orders");

    ids(2).write().option("compression", "gzip").mode("overwrite").insertInto(name);
    ids(3).write().option("compression", "gzip").insertInto("files_of_orders");
    session().catalog().dropTempView("files_of_orders");
    ids(4).write().insertInto(database + ".orders");

    assertThat(query("SELECT * FROM $t")).containsExactly("2", "3", "4");
    assertThatThrownBy(
            () -> ids(5).write().option("compression", "gzip").insertInto(name + "_missing"))
        .isInstanceOf(AnalysisException.class)
        .hasMessageContaining("TABLE_OR_VIEW_NOT_FOUND")
        .hasMessageNotContaining("$insertInto");
  }

  @ParameterizedTest
  @ValueSource(strings = {"pipeline", "delta", "parquet"})
  void whereAViewHidesATableARuleIsAppliedOrRefused(String provider) {
    String files = lake.resolve("files").toString();
    ids(0).write().parquet(files);
    sql("CREATE TABLE $t USING %s AS SELECT 1 AS id".formatted(provider), "USE $n");
    session().read().parquet(files).createOrReplaceTempView("orders");
    Runnable toTable =
        () -> ids(4, -4).write().format("pipeline").option(RULE, "id > 0").insertInto("orders");
    try {
      // Spark gives the view to a format of files, and the table to the others.
      ids(2).write().insertInto("orders");
      ids(3).write().format("delta").insertInto("orders");
      table.refusesWithoutNaming(
          ErrorCode.TARGET_NOT_DELTA,
          () -> ids(-1).write().option(RULE, "id > 0").insertInto("orders"),
          "temporary view",
          RULE);
      refuses(
          ErrorCode.TARGET_NOT_DELTA,
          "INSERT INTO orders WITH ('" + RULE + "' = 'id > 0') VALUES (-1)",
          "temporary view");
      if (provider.equals("parquet")) {
        table.refusesWithoutNaming(ErrorCode.TARGET_NOT_DELTA, toTable::run, RULE);
        assertThat(query("SELECT * FROM $t")).containsExactly("1", "3");
      } else {
        toTable.run();
        assertThat(table.ids()).containsExactly(1, 3, 4);
      }
      assertThat(query("SELECT * FROM parquet.`$lake/files`")).containsExactly("0", "2");
    } finally {
      sql("DROP VIEW orders", "USE default");
    }
  }

  @Test
  void aRuleAppliesInASessionWithoutThePipelineCatalog() {
    sql("CREATE TABLE $t (id INT) USING delta");
    SparkSession bare = session().newSession();
    bare.conf().unset("spark.sql.catalog.pipeline");

    bare.sql("VALUES (1), (-1)").write().option(RULE, "id > 0").insertInto(name);

    assertThat(table.ids()).containsExactly(1);
  }

  @Test
  void aRuleForAnotherConnectorsTableIsRefused() {
    session().conf().set("spark.sql.catalog.foreign_tables", ForeignCatalog.class.getName());

    table.refusesWithoutNaming(
        ErrorCode.TARGET_NOT_DELTA,
        () -> ids(-1).write().option(RULE, "id > 0").insertInto("foreign_tables.orders"),
        RULE);
    session().conf().unset("spark.sql.catalog.foreign_tables");
  }

  /** Has a table of every name. */
  public static final class ForeignCatalog extends DelegatingCatalogExtension {
    @Override
    public String name() {
      return "foreign_tables";
    }

    @Override
    public Table loadTable(Identifier table, Set<TableWritePrivilege> privileges) {
      return new ForeignTable(
          table.name(), StructType.fromDDL("id INT"), Set.of(TableCapability.BATCH_WRITE));
    }
  }

  private record ForeignTable(String name, StructType schema, Set<TableCapability> capabilities)
      implements Table {}
}
