package io.sluice.schema;

import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestTable;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("slow")
class OverwriteLayoutTest extends TableTest {
  private final Dataset<Row> rows = values("id, day", "(1, 1), (2, 2)");

  private static List<String> partitioning(TestTable table) {
    return table.sql("DESCRIBE DETAIL $t").select("partitionColumns").first().getList(0);
  }

  @ParameterizedTest
  @CsvSource({
    "compression, snappy, [day]",
    "mergeSchema, true, [day]",
    "overwriteSchema, true, []"
  })
  void overwriteThatNamesNoLayoutDoesWhatDeltaDoes(String option, String value, String expected) {
    TestTable plain = TestTable.local(lake.resolve("plain"));
    plain.write().partitionBy("day").append(rows);
    table.write().partitionBy("day").append(rows);

    rows.write().format("delta").mode("overwrite").option(option, value).save(plain.path());
    table.write(option, value).overwrite(rows);

    assertThat(partitioning(table)).isEqualTo(partitioning(plain)).hasToString(expected);
  }

  @Test
  void dynamicOverwriteAfterAWholeOneStillSparesOtherPartitions() {
    table.write().partitionBy("day").append(rows);
    table.write().overwrite(values("DAY, id, note", "(1, 1, 'x'), (2, 2, 'y')"));

    table.write("partitionOverwriteMode", "dynamic").overwrite(values("id, day", "(3, 2)"));

    assertThat(table.ids()).containsExactly(1, 3);
  }

  @Test
  void partitionColumnGoesOnlyWithAFullRefresh() {
    table.write().partitionBy("day").append(rows);

    table.refusesAtOnce(
        ErrorCode.LAYOUT_INVALID, () -> table.write().overwrite(3), "'day'", "refresh=full");
    table.write("refresh", "full").overwrite(3);

    assertThat(table.rows()).containsExactly("3");
    assertThat(partitioning(table)).isEmpty();
  }

  @Test
  void folderOfPlainFilesFollowsSpark() {
    table.write("format", "parquet").partitionBy("day").append(rows);

    table.write("format", "parquet").overwrite(rows);

    assertThat(table.dataFiles()).isNotEmpty().noneMatch(file -> file.contains("day="));
  }
}
