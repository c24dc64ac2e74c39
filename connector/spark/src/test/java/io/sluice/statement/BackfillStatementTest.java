package io.sluice.statement;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class BackfillStatementTest extends SqlTest {
  @Test
  void partialOverwritesReplaceTheirRejectsAndDeleteKeepsThem() {
    sql(
        "CREATE TABLE $t (id INT, day DATE) PARTITIONED BY (day) TBLPROPERTIES"
            + " ('expect_or_quarantine.positive' = 'id > 0')");
    for (int run = 0; run < 2; run++) {
      sql(
          "INSERT INTO $t REPLACE WHERE day = '2024-01-01' VALUES (1, '2024-01-01'), (-1,"
              + " '2024-01-01'), (-2, 'never')",
          "INSERT OVERWRITE $t PARTITION (day = '2024-01-02') VALUES (2), (-3)");
    }
    sql("DELETE FROM $t WHERE day = '2024-01-01'");
    assertThat(table.quarantine().ids()).containsExactly(-3, -2, -1);

    sql(
        "SET spark.sql.sources.partitionOverwriteMode=dynamic",
        "INSERT OVERWRITE $t VALUES (3, '2024-01-02')");

    assertThat(table.ids()).containsExactly(3);
    assertThat(table.quarantine().ids()).containsExactly(-2, -1);
  }
}
