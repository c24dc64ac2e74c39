package io.sluice.datafile;

import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.ExpectationResult;
import io.sluice.api.WriteResult;
import io.sluice.testing.GeneratedCode;
import io.sluice.testing.RemoteFileSystem;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(GeneratedCode.class)
@Tag("slow")
class DataFilesTest extends TableTest {

  @Override
  protected TestTable tableAt(Path folder) {
    return TestTable.remote(folder);
  }

  @Test
  void retriedTaskDoublesNoRowCountOrFile() {
    Dataset<Row> flaky =
        session()
            .range(0, 10, 1, 2)
            .toDF()
            .filter(
                (FilterFunction<Row>)
                    row -> {
                      if (row.getLong(0) == 8 && TaskContext.get().attemptNumber() == 0) {
                        throw new IOException("executor lost");
                      }
                      return true;
                    });

    WriteResult result =
        table
            .write("expect_or_quarantine.even", "id % 2 = 0", "maxRecordsPerFile", "1")
            .append(flaky);

    assertThat(result)
        .isEqualTo(
            new WriteResult(
                10, 5, 5, 0, "kernel", List.of(new ExpectationResult("even", "quarantine", 5, 5))));
    assertThat(table.ids()).containsExactly(0, 2, 4, 6, 8);
    assertThat(table.dataFiles()).hasSize(5);
    assertThat(table.quarantine().ids()).containsExactly(1, 3, 5, 7, 9);
  }

  @Test
  void failedJobLeavesNoFileOrFolder() {
    Dataset<Row> broken =
        session()
            .range(0, 4000, 1, 4)
            .selectExpr("id % 7 AS p", "IF(id = 2900, raise_error('bad input'), id) AS id");

    assertThatThrownBy(
            () ->
                TestTable.local(table.folder())
                    .write("expect_or_quarantine.even", "id % 2 = 0")
                    .partitionBy("p")
                    .append(broken))
        .hasMessageContaining("bad input");

    assertThat(lake).isEmptyDirectory();
  }

  @Test
  void tenThousandInterleavedPartitionsNeedOnlyAFewOpenFiles() {
    Dataset<Row> rows = session().range(0, 20_000, 1, 1).selectExpr("id", "id % 10000 AS p");

    assertThat(
            RemoteFileSystem.mostOpenFilesDuring(() -> table.write().partitionBy("p").append(rows)))
        .isBetween(1, 4);

    assertThat(table.dataFiles()).hasSize(10_000);
    assertThat(table.read().count()).isEqualTo(20_000);
    assertThat(TestTable.text(table.read().filter("p IN (0, 4, 9999)")))
        .containsExactly("0 0", "10000 0", "10004 4", "19999 9999", "4 4", "9999 9999");
  }

  @Test
  void partitionValuesOfEveryTypeSurviveAndAreMatchedByDynamicOverwrite() {
    Dataset<Row> row =
        session()
            .sql(
                """
                SELECT 1 id, true a, 1Y b, -1.5D c, 1E-7BD d, DATE '0099-01-01' e, TIMESTAMP_NTZ '2020-01-01 01:02:03.000004' f,
                  X'41' g, TIMESTAMP '1969-12-31 23:59:59.999999' h\
                """);
    String[] columns = {"a", "b", "c", "d", "e", "f", "g", "h"};
    row.write().format("delta").partitionBy(columns).save(table.path());

    table.write("partitionOverwriteMode", "dynamic").overwrite(row);

    assertThat(table.rows()).isEqualTo(TestTable.text(row));
  }

  @Test
  void awkwardPartitionTextIsKeptOrRefused() {
    String tooLongForAFolder = "é/".repeat(200);
    TestWrite write = table.write().partitionBy("p");
    write.append(
        values(
            "id, p",
            "(1, '%s'), (2, '__HIVE_DEFAULT_PARTITION__'), (3, ''), (4, '..')"
                .formatted(tooLongForAFolder)));

    assertThat(table.rows())
        .containsExactly(
            "1 " + tooLongForAFolder, "2 __HIVE_DEFAULT_PARTITION__", "3 null", "4 ..");
    assertThatThrownBy(() -> write.append(values("id, p", "(5, CAST(X'FF' AS STRING))")))
        .hasMessageContaining("not UTF-8");
  }

  @Test
  void writerOptionsReachTheFiles() {
    table
        .write(
            "writer_kwargs.compression",
            "ZSTD",
            "writer_kwargs.maxRecordsPerFile",
            "2",
            "writer_methods",
            "[{\"name\": \"partitionBy\", \"args\": [\"p\"]}]")
        .append(session().range(0, 5, 1, 1).selectExpr("id", "'a' AS p"));

    assertThat(table.dataFiles())
        .hasSize(3)
        .allMatch(name -> name.startsWith("p=a/") && name.endsWith(".zstd.parquet"));
  }

  @Test
  void tablePathStaysText() {
    TestTable odd = TestTable.local(lake.resolve("my [1] {a,b} 5%20 #?"));
    odd.write("expect_or_quarantine.positive", "id > 0").append(1, -1);
    odd.write("optimizeWrite", "true").append(2);

    assertThat(odd.ids()).containsExactly(1, 2);
    odd.write().reset();
    assertThat(lake).isEmptyDirectory();
  }

  @Test
  void cachedFrameSeesAWrite() {
    table.write().append(1);
    Dataset<Row> cached = table.read().cache();
    try {
      assertThat(cached.count()).isEqualTo(1);
      table.write().append(2);
      assertThat(cached.count()).isEqualTo(2);
      table.write().overwrite(values("other", "('x')"));
      assertThat(table.rows()).containsExactly("x");
    } finally {
      cached.unpersist();
    }
  }
}
