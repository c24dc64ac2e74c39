package io.sluice.statement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.ErrorCode;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class StoreAssignmentTest extends SqlTest {
  @Test
  void anInsertStoresWhatPlainDeltaDoes() {
    String columns =
        "(gross DECIMAL(6,2), mean DECIMAL(6,2), n INT, f FLOAT, day DATE, s STRING, box STRUCT<v:"
            + " DECIMAL(3,1)>, list ARRAY<INT>)";
    String query =
        " SELECT 19.99 * 1.08, avg(x), -1.9, 1D / 3, TIMESTAMP '2024-01-31 10:00:00', 1.50,"
            + " named_struct('v', 1.25), array(2.7D) FROM VALUES (1), (1), (3) AS t(x)";
    String plain = "delta.`$lake/plain`";
    sql(
        "CREATE TABLE $t "
            + columns
            + " USING pipeline TBLPROPERTIES ('expect_or_fail.unrounded' = 'gross <> 21.59')",
        "CREATE TABLE " + plain + columns + " USING delta",
        "INSERT INTO $t" + query,
        "INSERT INTO " + plain + query);

    assertThat(table.rows())
        .containsExactly("21.59 1.67 -1 0.33333334 2024-01-31 1.50 {1.3} [2]")
        .isEqualTo(query("SELECT * FROM " + plain));
    assertThatThrownBy(() -> sql("INSERT INTO " + plain + " (gross) VALUES (9999.999)"))
        .hasMessageContaining("overflow");
    refuses(ErrorCode.VALUE_INVALID, "INSERT INTO $t (gross) VALUES (9999.999)", "9999.999");
    refuses(ErrorCode.VALUE_INVALID, "INSERT INTO $t (gross, f) VALUES (1, 1e300)", "FLOAT");
    refuses(ErrorCode.VALUE_INVALID, "INSERT INTO $t (gross) VALUES ('1.505')", "1.505");
    refuses(
        ErrorCode.VALUE_INVALID,
        "INSERT INTO $t WITH ('store_assignment' = 'exact') (gross) VALUES (1.505)",
        "1.505");
  }

  @Test
  void aMergeRoundsItsValuesButNotItsSequence() {
    sql(
        "CREATE TABLE $t (id INT, price DECIMAL(6,2), seq INT) USING pipeline TBLPROPERTIES"
            + " ('merge_cdc_options.primary_keys' = 'id', 'merge_cdc_options.order_by' = 'seq')",
        "INSERT INTO $t VALUES (1, 19.99 * 1.08, 1)");

    assertThat(table.rows()).containsExactly("1 21.59 1");
    refuses(ErrorCode.VALUE_INVALID, "INSERT INTO $t VALUES (1, 1, 1.5)", "1.5");
  }
}
