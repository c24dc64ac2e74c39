package io.sluice.write;

import static io.sluice.testing.ScriptedLogStore.beforeNextCommit;
import static io.sluice.testing.TestSpark.ids;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Files;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ResetTest extends TableTest {
  private static final String POSITIVE = "expect_or_quarantine.positive";

  @Test
  void replayedResetOfAMissingTableSparesLaterRowsUntilItsIdIsForgotten() {
    TestWrite reset = table.write().txn("job", 1);
    TestWrite write = table.write("expect_or_quarantine.positive", "id > 0");
    reset.reset();
    write.save("error", TestSpark.ids(1, -1));

    reset.reset();
    assertThat(table.ids()).containsExactly(1);
    assertThat(table.quarantine().ids()).containsExactly(-1);

    write.with("refresh", "full").append(2);
    reset.reset();
    assertThat(table.ids()).isEmpty();
    assertThat(table.entries()).noneMatch(name -> name.contains("_sluice_resets"));
  }

  @Test
  void dropTakesTheNewSchemaAndPartitioningAndKeepsTheTable() {
    table
        .write("metadata.properties.Team", "sales")
        .partitionBy("p")
        .append(values("id, p", "(1, 'a')"));
    String id = table.detail("id");

    WriteResult result =
        table
            .write("full_refresh", "true")
            .partitionBy("day")
            .save("errorifexists", values("id, day", "('x', 2)"));

    assertThat(result.committer()).isEqualTo("delta-spark");
    assertThat(table.schema()).isEqualTo("struct<id:string,day:int>");
    assertThat(table.rows()).containsExactly("x 2");
    assertThat(
            table
                .sql("DESCRIBE DETAIL $t")
                .selectExpr("id", "partitionColumns[0]", "properties['Team']")
                .first())
        .isEqualTo(RowFactory.create(id, "day", "sales"));
    assertThat(TestTable.text(table.sql("SELECT * FROM $t VERSION AS OF 0")))
        .containsExactly("1 a");
  }

  @Test
  @Tag("quick")
  void truncateKeepsTheSchemaAndPartitioning() {
    table.write().partitionBy("p").append(values("id, p", "(1L, 'a')"));

    assertThat(table.write("reset_mode", "TRUNCATE").overwrite(2).committer()).isEqualTo("kernel");

    assertThat(table.schema()).isEqualTo("struct<id:bigint,p:string>");
    assertThat(table.rows()).containsExactly("2 null");
  }

  @Test
  @Tag("quick")
  void resetDropsTheTableAndItsQuarantineWithoutReadingTheInput() {
    table.write(POSITIVE, "id > 0").append(1, -1);
    assertThat(table.ids()).containsExactly(1);

    assertThat(TestSpark.jobsOf(() -> table.write().reset())).isZero();

    assertThat(lake).isEmptyDirectory();
    table.write().reset();
    assertThat(lake).isEmptyDirectory();
    table.write().append(values("id", "('new')"));
    assertThat(table.rows()).containsExactly("new");
  }

  @Test
  void resetOfASharedTableClearsOneWriterWhateverTheResetMode() {
    table.writer("east").with(POSITIVE, "id > 0").append(1, -1);
    table.writer("west").with(POSITIVE, "id > 0").append(2, -2);

    table.writer("east").with("reset_mode", "drop").reset();

    assertThat(table.ids()).containsExactly(2);
    assertThat(table.quarantine().ids()).containsExactly(-2);
  }

  @Test
  void replayedResetKeepsLaterRows() {
    table.write().append(1);
    table.write().txn("a", 1).reset();
    table.write().append(2);

    table.write().txn("a", 1).reset();

    assertThat(table.ids()).containsExactly(2);
  }

  @Test
  void onlyAWholeOverwriteClearsAllOfTheQuarantine() {
    TestWrite write = table.write(POSITIVE, "id > 0").partitionBy("p");
    write.append(values("id, p", "(1, 'a'), (-1, 'd'), (-3, 'a')"));
    write.with("replaceWhere", "p = 'a'").overwrite(values("id, p", "(2, 'a'), (-2, 'b')"));
    TestSpark.withSetting(
        "spark.sql.sources.partitionOverwriteMode",
        "dynamic",
        () -> write.overwrite(values("id, p", "(3, 'c')")));
    assertThat(table.ids()).containsExactly(2, 3);
    assertThat(table.quarantine().ids()).containsExactly(-2, -1);

    table.write().partitionBy("p").overwrite(values("id, p", "(4, 'a')"));

    assertThat(table.quarantine().ids()).isEmpty();
  }

  @Test
  void dynamicOverwriteNeverRepartitionsATableAway() {
    table.write().append(values("id, p", "(1, 'a'), (2, 'b')"));
    TestWrite dynamic = table.write("partitionOverwriteMode", "dynamic");

    table.refusesAtOnce(
        ErrorCode.LAYOUT_INVALID,
        () -> dynamic.partitionBy("p").overwrite(values("id, p", "(3, 'a')")));
    dynamic.overwrite(values("id, p", "(3, 'a')"));

    assertThat(table.ids()).containsExactly(3);
  }

  @Test
  void folderWithOtherDataIsNeverTakenOver() {
    ids(1).write().parquet(table.path());

    table.refusesAtOnce(ErrorCode.TARGET_NOT_DELTA, () -> table.write().overwrite(2), ".parquet");
    table.refusesAtOnce(ErrorCode.TARGET_NOT_DELTA, () -> table.write().append(2));
    table.refusesAtOnce(ErrorCode.TARGET_NOT_DELTA, () -> table.write().reset());
  }

  @Test
  void dropNeverDeletesWhatIsNotTheTables() throws IOException {
    table.write().append(1);
    TestTable inner = TestTable.local(table.folder().resolve("inner"));
    inner.write().append(2);
    table.refusesAtOnce(ErrorCode.TARGET_NOT_DELTA, () -> table.write().reset(), "inner/");

    inner.write().reset();
    Files.writeString(table.folder().resolve("notes.txt"), "keep");
    table.refusesAtOnce(ErrorCode.TARGET_NOT_DELTA, () -> table.write().reset(), "notes.txt");
  }

  @Test
  void parquetInAFolderOfItsOwnIsNotTheTables() {
    table.write().partitionBy("p").append(values("id, p", "(1, 'a')"));
    ids(2).write().parquet(table.path() + "/export");
    TestTable partition = TestTable.local(table.folder().resolve("p=a"));

    table.refusesAtOnce(ErrorCode.TARGET_NOT_DELTA, () -> table.write().reset(), "export/");
    partition.refusesAtOnce(
        ErrorCode.TARGET_NOT_DELTA, () -> partition.write().overwrite(3), "replaceWhere");
  }

  @Test
  void conditionReadsTheTablesColumnsAndNewOnesAsNull() {
    table.write().append(values("id, user", "(1, 'bob'), (2, 'eve')"));

    table.write("replaceWhere", "user <> 'bob'").overwrite(values("id, user", "(3, 'ann')"));
    table
        .write("replaceWhere", "box.day = 1 OR id = 3")
        .overwrite(values("id, box", "(4, named_struct('day', 1))"));

    assertThat(table.ids()).containsExactly(1, 4);
  }

  @Test
  void overwriteWithMergeSchemaKeepsTheTablesColumns() {
    table.write().append(values("id, old", "(1, 'a')"));

    table.refusesAtOnce(
        ErrorCode.SCHEMA_MISMATCH,
        () -> table.write("mergeSchema", "false").overwrite(values("fresh", "(1)")));
    table.write("mergeSchema", "true").overwrite(values("id, fresh", "(2, 'b')"));

    assertThat(table.rows()).containsExactly("2 null b");
  }

  @Test
  void writeFailsIfTheTableIsDroppedUnderIt() {
    TestTable remote = TestTable.remote(table.folder());
    remote.write().append(1);
    beforeNextCommit(
        remote,
        () -> {
          remote.write().reset();
          remote.write().append(2);
          remote.write().append(3);
        });

    assertThatThrownBy(() -> remote.write().append(4)).hasMessageContaining("TARGET_CHANGED");

    assertThat(remote.ids()).containsExactly(2, 3);
  }

  @Test
  void plainDeltaAndSluiceShareAnUnsharedTablesMarkers() {
    ids(1)
        .write()
        .format("delta")
        .option("txnAppId", "a")
        .option("txnVersion", 3)
        .save(table.path());
    table.write().txn("a", 3).append(9);
    TestSpark.withSetting(
        "spark.databricks.delta.write.txnAppId",
        "a",
        () ->
            TestSpark.withSetting(
                "spark.databricks.delta.write.txnVersion", "4", () -> table.write().append(2)));
    ids(9)
        .write()
        .format("delta")
        .mode("append")
        .option("txnAppId", "a")
        .option("txnVersion", 4)
        .save(table.path());

    assertThat(table.ids()).containsExactly(1, 2);
  }
}
