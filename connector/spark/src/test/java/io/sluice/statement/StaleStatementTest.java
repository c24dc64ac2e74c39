package io.sluice.statement;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.testing.Rival;
import io.sluice.testing.TestStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Statements that read their own table, while another inserts a row. */
@Tag("slow")
class StaleStatementTest extends SqlTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "INSERT OVERWRITE $t SELECT rival(id) FROM $t",
        "INSERT INTO $t REPLACE WHERE id > 0 SELECT rival(id) FROM $t",
        "INSERT INTO $t SELECT rival(id + 1) FROM $t a WHERE NOT EXISTS (SELECT 1 FROM $t b WHERE"
            + " b.id = a.id + 1)",
        "WITH old AS (SELECT * FROM $t) INSERT OVERWRITE $t SELECT rival(id) FROM old",
        "CREATE OR REPLACE TABLE $t AS SELECT rival(id) AS id FROM $t",
        "INSERT OVERWRITE $t SELECT rival(id) FROM $n.stored"
      })
  void theRivalsRowIsKeptOnce(String statement) {
    sql("CREATE TABLE $t AS SELECT 1 AS id");
    sql("SELECT * FROM $t")
        .write()
        .format("pipeline")
        .option("table_type", "VIEW")
        .option("table_name", namespace + ".stored")
        .option("view_definition", "SELECT * FROM " + name)
        .save();

    assertThatThrownBy(
            () -> Rival.during(() -> sql(statement), () -> sql("INSERT INTO $t VALUES (2)")))
        .hasMessageStartingWith("[READ_CONFLICT]");

    assertThat(table.ids()).containsExactly(1, 2);
  }

  @Test
  void theFirstBatchOfToTableIsCheckedToo() {
    sql("CREATE TABLE $t AS SELECT 1 AS id");
    TestStream stream = TestStream.in(lake).add(1, 2);
    Dataset<Row> missing = Rival.in(stream.rows().join(session().table(name), "id", "left_anti"));

    assertThatThrownBy(
            () ->
                Rival.during(
                    () -> toTable(missing, stream), () -> sql("INSERT INTO $t VALUES (2)")))
        .hasMessageContaining("[READ_CONFLICT]");

    assertThat(table.ids()).containsExactly(1, 2);
  }

  private void toTable(Dataset<Row> rows, TestStream stream) {
    try {
      rows.writeStream()
          .option("checkpointLocation", stream.location())
          .trigger(Trigger.AvailableNow())
          .toTable(name)
          .awaitTermination();
    } catch (Exception failure) {
      throw new IllegalStateException(failure);
    }
  }
}
