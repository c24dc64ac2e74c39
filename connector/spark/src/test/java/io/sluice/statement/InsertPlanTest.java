package io.sluice.statement;

import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static io.sluice.testing.TestSpark.withSetting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.Sluice;
import io.sluice.api.WriteResult;
import io.sluice.catalyst.Plans;
import io.sluice.catalyst.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.interop.Unchecked;
import io.sluice.source.PipelineWrite;
import io.sluice.source.PipelineWriteBuilder.Replaces;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.V2Writes;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.internal.SessionState;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.util.QueryExecutionListener;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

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

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          INSERT INTO $t VALUES (2, 'b')                      | static  | NOTHING
          INSERT OVERWRITE $t VALUES (2, 'b')                 | static  | EVERYTHING
          INSERT INTO $t REPLACE WHERE id > 1 VALUES (2, 'b') | static  | MATCHING
          INSERT OVERWRITE $t VALUES (2, 'b')                 | dynamic | PARTITIONS
          """)
  void theCatalogsTableBuildsTheWriteButNeedsTheQueryToRunIt(
      String statement, String overwriteMode, Replaces replaces) {
    sql(CREATE, "SET spark.sql.sources.partitionOverwriteMode=" + overwriteMode);
    QueryExecution execution = planned(statement);

    assertThat(tableIn(execution.optimizedPlan()))
        .isInstanceOf(NamedTable.class)
        .isSameAs(tableIn(execution.analyzed()));
    assertThat(PipelineWrite.in(execution.optimizedPlan()).orElseThrow().replaces())
        .isEqualTo(replaces);

    // Spark's rule alone, as if Sluice's had missed the statement.
    LogicalPlan unbound = V2Writes.apply(execution.analyzed());
    assertThat(PipelineWrite.in(unbound).orElseThrow().replaces()).isEqualTo(replaces);
    table.refusesWithoutNaming(
        ErrorCode.UNSUPPORTED,
        () -> Plans.frame(session(), unbound),
        "needs Sluice's session extension");
  }

  @Test
  void theCommandHoldsAConditionThatSparkCanTranslate() {
    sql(CREATE, "INSERT INTO $t VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd')");
    String replace = "INSERT INTO $t REPLACE WHERE p = 'a' OR id + 1 > 4 VALUES (5, 'a')";

    assertThat(planned(replace).optimizedPlan().toString().replaceAll("#\\d+", ""))
        .startsWith("OverwriteByExpression")
        .contains("((p = a) OR ((id + 1) > 4))");
    sql(
        replace,
        "INSERT INTO $t REPLACE WHERE (id = 2 OR NULL) AND CAST(id AS BOOLEAN) VALUES (2, 'e')",
        "INSERT INTO $t REPLACE WHERE NOT (id <> 3 AND CAST(id AS BOOLEAN)) VALUES (3, 'f')");
    assertThat(table.rows()).containsExactly("2 e", "3 f", "5 a");

    sql("INSERT INTO $t WITH ('replaceWhere' = 'id < 4', 'mode' = 'overwrite') VALUES (1, 'g')");
    assertThat(table.ids()).containsExactly(1, 5);
    sql("INSERT INTO $t REPLACE WHERE 1 = 1 VALUES (6, 'h')");
    assertThat(table.ids()).containsExactly(6);
  }

  @Test
  void aStatementsConditionConflictsAsTheOptionDoes() {
    sql(CREATE);
    Map<String, String> contradictions =
        Map.of("replaceWhere", "id > 0", "refresh", "full", "partitionOverwriteMode", "dynamic");

    contradictions.forEach(
        (key, value) ->
            assertThatThrownBy(
                    () ->
                        values("id, p", "(1, 'a')")
                            .writeTo(name)
                            .option(key, value)
                            .overwrite(functions.expr("p = 'a'")))
                .hasMessageStartingWith("[OPTION_CONFLICT]")
                .hasMessageContaining(key));
  }

  @ParameterizedTest
  @ValueSource(strings = {"replaceWhere", "expect_or_drop.known"})
  @Timeout(60)
  void deeplyNestedCommentsNeverReachSparksLexer(String option) {
    String condition = "id > 0 " + "/* ".repeat(5000) + "*/ ".repeat(5000);

    assertThatThrownBy(() -> table.write(option, condition).overwrite(TestSpark.ids(1)))
        .hasMessageContaining("nested more than 200 levels");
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

  @Test
  void eachOfSeveralInsertsKeepsItsOptionsAndColumns() {
    TestTable plain = TestTable.local(lake.resolve("plain"));
    TestSpark.ids(7).write().format("delta").save(plain.path());

    sql(
        CREATE,
        """
        WITH v AS (SELECT * FROM VALUES (1L), (-1L) AS w(id)) FROM v
        INSERT INTO $t WITH ('expect_or_drop.pos' = 'id > 0') BY NAME SELECT id
        INSERT INTO delta.`%s` WITH ('expect_or_drop.neg' = 'id < 0') SELECT id\
        """
            .formatted(plain.path()));

    assertThat(table.rows()).containsExactly("1 null");
    assertThat(table.schema()).isEqualTo("struct<id:int,p:string>");
    assertThat(plain.ids()).containsExactly(-1, 7);
    assertThat(result().rowsDropped()).isEqualTo(1);
  }

  /** Does not run it. */
  private QueryExecution planned(String statement) {
    SessionState state = Sessions.classic(session()).sessionState();
    LogicalPlan parsed =
        Unchecked.call(() -> state.sqlParser().parsePlan(statement.replace("$t", name)));
    return state.executePlan(parsed, CommandExecutionMode.SKIP());
  }

  private static Table tableIn(LogicalPlan command) {
    return ((DataSourceV2Relation) ((V2WriteCommand) command).table()).table();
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
