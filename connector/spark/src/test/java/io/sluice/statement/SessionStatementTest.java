package io.sluice.statement;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.testing.TestSpark;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class SessionStatementTest extends StatementContract {
  @Override
  protected String catalog() {
    return "spark_catalog";
  }

  @Test
  void otherTablesAreLeftAloneUntilTheyStoreARuleOrAWriteHasOne() {
    sql(
        "CREATE TABLE $t (id INT) USING delta",
        "INSERT INTO $t VALUES (1.9)",
        "CREATE TABLE $n.files USING parquet AS SELECT 1 AS id");
    assertThat(query("SELECT _metadata.file_size > 0, id FROM $t")).containsExactly("true 1");

    TestSpark.ids()
        .write()
        .format("delta")
        .option("mode", "overwrite")
        .mode("append")
        .saveAsTable(name);
    TestSpark.ids(2, -2)
        .write()
        .format("pipeline")
        .mode("append")
        .option("expect_or_drop.pos", "id > 0")
        .saveAsTable(name);
    sql(
        "INSERT INTO $t WITH ('expect_or_drop.pos' = 'id > 0') VALUES (3), (-3)",
        "ALTER TABLE $t SET TBLPROPERTIES ('expect_or_drop.pos' = 'id > 0')",
        "INSERT INTO $t VALUES (4), (-4)");

    assertThat(table.ids()).containsExactly(1, 2, 3, 4);
    table.refusesWithoutNaming(
        ErrorCode.UNSUPPORTED,
        () -> TestSpark.ids(5).write().mode("overwrite").saveAsTable(name),
        "would drop it");
    table.refusesWithoutNaming(
        ErrorCode.TARGET_NOT_DELTA,
        () ->
            TestSpark.ids(5)
                .write()
                .format("pipeline")
                .mode("overwrite")
                .saveAsTable(namespace + ".files"));
    refuses(
        ErrorCode.TARGET_NOT_DELTA,
        "CREATE OR REPLACE TABLE $n.files USING pipeline AS SELECT 2 AS id");
    assertThat(query("SELECT * FROM $n.files")).containsExactly("1");
  }
}
