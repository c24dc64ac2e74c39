package io.sluice.statement;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A catalog table that stores merge options takes its events by SQL. */
@Tag("slow")
class StoredMergeTest extends SqlTest {
  @Test
  void insertsMergeAndTheStateMovesAndGoesWithTheTable() {
    sql(
        """
        CREATE TABLE $t (id INT, colour STRING, seq INT) TBLPROPERTIES (
          'primary_keys' = 'id', 'merge_cdc_options.order_by' = 'seq', 'merge_cdc_options.scd_type' = '2')
        """);
    refuses(
        ErrorCode.SCHEMA_MISMATCH,
        "INSERT INTO $t VALUES (1, 'red', 1)",
        "needs the column __start_at");

    sql(
        "ALTER TABLE $t ADD COLUMNS (__start_at INT, __end_at INT)",
        "INSERT INTO $t (id, colour, seq) VALUES (1, 'red', 1), (1, 'red', 3), (2, 'red', 1)",
        "ALTER TABLE $t RENAME TO $n.moved",
        "INSERT INTO $n.moved BY NAME SELECT 1 AS id, 'blue' AS colour, 2 AS seq",
        "DELETE FROM $n.moved WHERE id = 2");

    assertThat(tableOf("moved").rows())
        .containsExactly("1 blue 2 2 3", "1 red 1 1 2", "1 red 3 3 null");
    sql("DROP TABLE $n.moved");
    assertThat(tableOf("moved").folder()).doesNotExist();
  }
}
