package io.sluice.statement;

import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static io.sluice.testing.TestSpark.withSetting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.Sluice;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.testing.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.util.QueryExecutionListener;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An insert is Spark's own V2 write, from its analysis to its tasks. */
@Tag("slow")
class InsertPlanTest extends SqlTest {
  private static final String CREATE =
      "CREATE TABLE $t (id INT, p STRING) USING pipeline PARTITIONED BY (p)";

  @Test
  @Tag("quick")
  void explainShowsTheV2WriteAndChangesNothing() throws IOException {
    sql(
        CREATE + " TBLPROPERTIES ('expect_or_quarantine.pos' = 'id > 0')",
        "INSERT INTO $t VALUES (1, 'a')");
    WriteResult last = result();
    List<Path> files = files();

    explains("AppendData", "INSERT INTO $t SELECT id - 1, p FROM $t");
    explains("OverwriteByExpression", "INSERT OVERWRITE $t VALUES (2, 'b')");
    explains("OverwriteByExpression", "INSERT INTO $t WITH ('refresh' = 'reset') VALUES (2, 'b')");
    assertThat(
            explains(
                "OverwriteByExpression",
                "INSERT INTO $t REPLACE WHERE p RLIKE 'a' OR id > 1 VALUES (2, 'b')"))
        .contains(" where (RLIKE(p, 'a') OR (id > 1))");
    withSetting(
        "spark.sql.sources.partitionOverwriteMode",
        "dynamic",
        () -> explains("OverwritePartitionsDynamic", "INSERT OVERWRITE $t VALUES (2, 'b')"));

    assertThat(files()).isEqualTo(files);
    assertThat(result()).isSameAs(last);
  }

  @Test
  @Tag("quick")
  void eachCallOfWriteToIsOneV2Write() throws Exception {
    sql(CREATE);
    Dataset<Row> rows = values("id, p", "(1, 'a'), (2, 'b'), (3, 'c')");
    List<String> plans = new CopyOnWriteArrayList<>();
    QueryExecutionListener listener =
        new QueryExecutionListener() {
          @Override
          public void onSuccess(String action, QueryExecution execution, long nanoseconds) {
            if (execution.executedPlan().toString().contains("pipeline ")) {
              plans.add(execution.analyzed().nodeName());
            }
          }

          @Override
          public void onFailure(String action, QueryExecution execution, Exception failure) {}
        };
    TestSpark.drainEvents();
    session().listenerManager().register(listener);
    try {
      rows.repartition(2).writeTo(name).append();
      values("id, p", "(4, 'a')").writeTo(name).overwrite(functions.expr("p RLIKE '^a'"));
      values("id, p", "(5, 'b')").writeTo(name).overwritePartitions();
      TestSpark.drainEvents();
    } finally {
      session().listenerManager().unregister(listener);
    }

    assertThat(plans)
        .containsExactly("AppendData", "OverwriteByExpression", "OverwritePartitionsDynamic");
    assertThat(table.rows()).containsExactly("3 c", "4 a", "5 b");
  }

  @Test
  void aConditionMayCallAFunctionAndAQueryReadDeletionVectors() throws Exception {
    sql(
        CREATE + " TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')",
        "INSERT INTO $t SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 'a'), (2, 'a'), (3, 'a')");
    table.sql("DELETE FROM $t WHERE id = 3");
    Column isEven =
        functions
            .udf((Integer id) -> id % 2 == 0, DataTypes.BooleanType)
            .apply(functions.col("id"));

    sql("SELECT id * 4 AS id, p FROM $t").writeTo(name).overwrite(isEven);

    assertThat(table.ids()).containsExactly(1, 4, 8);
  }

  @Test
  void aReplayAnIgnoredWriteAndAResetReadNoInput() {
    String once = "INSERT INTO $t WITH ('txnAppId' = 'load', 'txnVersion' = '1') ";
    String failing = "SELECT 1 DIV 0, 'a'";
    sql(CREATE, once + "VALUES (1, 'a')");

    assertThat(TestSpark.jobsOf(() -> sql(once + failing))).isZero();
    sql("INSERT INTO $t WITH ('mode' = 'ignore') " + failing);
    assertThat(result()).isEqualTo(WriteResult.NOTHING);
    assertThat(table.ids()).containsExactly(1);

    sql("INSERT INTO $t WITH ('refresh' = 'reset', 'reset_mode' = 'truncate') " + failing);
    assertThat(query("SELECT * FROM $t")).isEmpty();
  }

  @Test
  void anInsertThatFailsWhileItIsPlannedLeavesNoResult() {
    sql(CREATE, "INSERT INTO $t VALUES (1, 'a')");

    assertThatThrownBy(() -> sql("INSERT INTO $t SELECT 1 DIV 0, 'a'"))
        .hasMessageContaining("DIVIDE_BY_ZERO");

    assertThat(Sluice.lastResult(session())).isEmpty();
    refuses(
        ErrorCode.EXPRESSION_INVALID,
        "INSERT INTO $t REPLACE WHERE rand() < 2 VALUES (2, 'b')",
        "not deterministic");
  }

  @Test
  void theInsertsOfOneStatementRunOneAfterTheOther() {
    sql(
        CREATE,
        "FROM VALUES (1), (2) AS v(id) INSERT OVERWRITE $t PARTITION (p = 'a') SELECT id WHERE id"
            + " = 1 INSERT INTO $t SELECT max(id), 'b'");

    assertThat(table.rows()).containsExactly("1 a", "2 b");
  }

  private String explains(String command, String statement) {
    List<String> plans = new ArrayList<>();
    withSetting(
        "spark.sql.maxPlanStringLength",
        "100000",
        () ->
            List.of("EXPLAIN ", "EXPLAIN EXTENDED ", "EXPLAIN FORMATTED ")
                .forEach(explain -> plans.add(sql(explain + statement).first().getString(0))));
    assertThat(plans)
        .allSatisfy(plan -> assertThat(plan).contains("+- " + command).doesNotContain("Command"));
    assertThat(plans.get(0)).containsPattern(command + " .*pipeline .*orders");
    return plans.get(0);
  }

  private List<Path> files() throws IOException {
    try (Stream<Path> all = Files.walk(lake)) {
      return all.sorted().toList();
    }
  }
}
