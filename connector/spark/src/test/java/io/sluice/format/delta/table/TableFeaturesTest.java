package io.sluice.format.delta.table;

import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;

import io.delta.tables.DeltaTable;
import io.sluice.datafile.FilePlan;
import io.sluice.error.ErrorCode;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables that plain Delta made, with features that a writer must honour. */
@Tag("slow")
class TableFeaturesTest extends TableTest {

  @Test
  void checkAndNotNullFailBeforeTheQuarantineCommits() {
    table.sql("CREATE TABLE $t (id INT NOT NULL, box STRUCT<w: INT NOT NULL>) USING delta");
    table.sql("ALTER TABLE $t ADD CONSTRAINT small CHECK (id < 10)");
    TestWrite write = table.write("expect_or_quarantine.rule", "NOT id <=> -1");
    Function<String, Dataset<Row>> rows =
        text -> values("id, w", "(-1, 1), " + text).selectExpr("id", "struct(w) AS box");

    table.refuses(
        ErrorCode.CONSTRAINT_VIOLATED, () -> write.append(rows.apply("(10, 1)")), "small", "id=10");
    table.refuses(
        ErrorCode.CONSTRAINT_VIOLATED, () -> write.append(rows.apply("(1, NULL)")), "box.w");
    table.refuses(
        ErrorCode.CONSTRAINT_VIOLATED,
        () -> write.overwrite(rows.apply("(NULL, 1)")),
        "NOT NULL on column id");
    table.refusesAtOnce(
        ErrorCode.SCHEMA_MISMATCH, () -> table.write().overwrite(values("other", "(1)")), "small");

    assertThat(write.append(rows.apply("(1, 2)")).committer()).isEqualTo("delta-spark");
    assertThat(table.rows()).containsExactly("1 {2}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"name", "id"})
  void mappedColumnsGetTheirPhysicalNames(String mode) {
    Dataset<Row> first = values("id, `unit cost`, p", "(1, named_struct('a b', 5), 'x')");
    table
        .writer("east")
        .with("metadata.properties.delta.columnMapping.mode", mode)
        .partitionBy("p")
        .append(first);
    table.sql("ALTER TABLE $t RENAME COLUMN p TO place");

    assertThat(
            table
                .writer("west")
                .append(values("id, `unit cost`, place", "(2, named_struct('a b', 6), 'y')"))
                .committer())
        .isEqualTo("kernel");
    table.writer("east").overwrite(values("id, extra", "(3, true)"));

    assertThat(table.rows()).containsExactly("east 3 null null true", "west 2 {6} y null");
    assertThat(table.read().filter("`unit cost`.`a b` > 6").select("id").inputFiles())
        .hasSizeLessThan(3);
    assertThat(table.read().filter("`unit cost`.`a b` = 6 AND place = 'y'").count()).isEqualTo(1);
  }

  @Test
  void generatedColumnsAreComputedAndChecked() {
    DeltaTable.create(session())
        .location(table.path())
        .addColumn("id", "INT")
        .addColumn(
            DeltaTable.columnBuilder(session(), "tens")
                .dataType("BIGINT")
                .generatedAlwaysAs("id DIV 10")
                .build())
        .partitionedBy("tens")
        .execute();

    table.write().append(5, 15);
    table.write("partitionOverwriteMode", "dynamic").overwrite(17);
    table.refuses(
        ErrorCode.CONSTRAINT_VIOLATED,
        () -> table.write().append(values("id, tens", "(1, 9L)")),
        "tens");
    assertThat(table.rows()).containsExactly("17 1", "5 0");

    assertThat(table.write().partitionBy("tens").overwrite(25).committer())
        .isEqualTo("delta-spark");
    assertThat(table.rows()).containsExactly("25 2");
  }

  @Test
  void identityValuesComeFromDelta() {
    DeltaTable.create(session())
        .location(table.path())
        .addColumn("id", "INT")
        .addColumn(
            DeltaTable.columnBuilder(session(), "serial")
                .dataType("BIGINT")
                .generatedAlwaysAsIdentity()
                .build())
        .execute();

    table.write().append(1, 2);
    table.write().append(3);

    assertThat(table.rows("serial")).hasSize(3).doesNotHaveDuplicates().doesNotContain("null");
    assertThat(table.dataFiles()).noneMatch(name -> name.contains(FilePlan.MARK));
    table.refusesAtOnce(
        ErrorCode.SCHEMA_MISMATCH,
        () -> table.write().append(values("id, serial", "(4, 1L)")),
        "IDENTITY");
  }

  @Test
  void missingColumnGetsItsDefault() {
    table.sql(
        "CREATE TABLE $t (id INT, state STRING DEFAULT 'new') USING delta TBLPROPERTIES"
            + " ('delta.feature.allowColumnDefaults' = 'supported')");

    table.write().append(1);

    assertThat(table.rows()).containsExactly("1 new");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void changeFeedShowsOnlyTheRefreshedWritersRows(boolean mixed) {
    table.writer("east").with("delta.enableChangeDataFeed", "true").append(1);
    assertThat(table.writer("west").append(2).committer()).isEqualTo("kernel");
    if (mixed) {
      table.sql("OPTIMIZE $t");
    }

    assertThat(table.writer("east").overwrite(3).committer()).isEqualTo("delta-spark");

    assertThat(
            TestTable.text(
                session()
                    .read()
                    .format("delta")
                    .option("readChangeFeed", true)
                    .option("startingVersion", 2)
                    .load(table.path())
                    .select("_change_type", "id")))
        .containsExactly("delete 1", "insert 3");
    assertThat(table.ids()).containsExactly(2, 3);
  }

  @Test
  void aNewTableMayHaveBothAChangeFeedAndColumnMapping() {
    table
        .write()
        .with("delta.enableChangeDataFeed", "true")
        .with("delta.columnMapping.mode", "name")
        .append(1);
    table.write().overwrite(2);

    assertThat(table.commits()).isEqualTo(2);
    assertThat(
            TestTable.text(
                session()
                    .read()
                    .format("delta")
                    .option("readChangeFeed", true)
                    .option("startingVersion", 0)
                    .load(table.path())
                    .select("_commit_version", "_change_type", "id")))
        .containsExactly("0 insert 1", "1 delete 1", "1 insert 2");

    table.write().with("overwriteSchema", "true").overwrite(values("id, old", "(3, 'x')"));
    table.write().with("overwriteSchema", "true").overwrite(values("id, new", "(4, 'y')"));

    assertThat(
            TestTable.text(
                table.sql(
                    "SELECT _change_type, id, new FROM table_changes_by_path('%s', 3)"
                        .formatted(table.path()))))
        .containsExactly("delete 3 null", "insert 4 y");
  }

  @Test
  void deletionVectorsRowTrackingAndCommitTimestampsStayOnKernel() {
    table
        .writer("east")
        .with(
            "delta.enableDeletionVectors",
            "true",
            "delta.enableRowTracking",
            "true",
            "delta.enableInCommitTimestamps",
            "true",
            "delta.checkpointInterval",
            "3")
        .append(values("id", "(1), (2)").coalesce(1));
    table.writer("west").append(values("id", "(3), (4)").coalesce(1));
    table.sql("DELETE FROM $t WHERE id IN (1, 3)");

    assertThat(table.writer("east").overwrite(5).committer()).isEqualTo("kernel");
    assertThat(table.ids()).containsExactly(4, 5);
    assertThat(table.rows("_metadata.row_id")).doesNotHaveDuplicates().doesNotContain("null");

    table.sql("OPTIMIZE $t");
    table.writer("west").overwrite(6);
    assertThat(table.ids()).containsExactly(5, 6);
  }

  @Test
  void clusteredTableIsCreatedKeptAndCheckpointed() {
    Dataset<Row> row = values("id, box", "(1, named_struct('w', 2))");
    assertThat(table.write().clusterBy("box.W", "id").append(row).committer()).isEqualTo("kernel");
    table.sql("ALTER TABLE $t SET TBLPROPERTIES ('delta.checkpointInterval' = '2')");

    assertThat(table.write().overwrite(row).committer()).isEqualTo("kernel");
    assertThat(table.entries()).contains("_delta_log/00000000000000000002.checkpoint.parquet");
    assertThat(table.detail("clusteringColumns").toString()).contains("box.w, id");

    table.refusesAtOnce(ErrorCode.LAYOUT_INVALID, () -> table.write().clusterBy("id").append(row));
    table.refusesAtOnce(
        ErrorCode.LAYOUT_INVALID, () -> table.write().partitionBy("id").overwrite(row));
    table.write().clusterBy("id").overwrite(row);
    assertThat(table.detail("clusteringColumns").toString()).endsWith("(id)");
    assertThat(table.ids()).containsExactly(1);
  }

  @Test
  void uniFormTableIsRefusedRatherThanLeftBehindForIceberg() {
    String formats = "delta.universalFormat.enabledFormats";
    table.refusesAtOnce(
        ErrorCode.UNSUPPORTED, () -> table.write(formats, "iceberg").append(1), formats);

    table.write("delta.columnMapping.mode", "name").append(1);
    table.sql(
        "ALTER TABLE $t SET TBLPROPERTIES ('delta.enableIcebergCompatV2' = 'true', '%s' = 'iceberg')"
            .formatted(formats));

    table.refusesAtOnce(ErrorCode.UNSUPPORTED, () -> table.write().append(2), "UniForm");
    table.refusesAtOnce(
        ErrorCode.UNSUPPORTED, () -> table.write("reset_mode", "truncate").reset(), "UniForm");
  }

  @Test
  void appendOnlyTableRefusesRemovals() {
    table.write("delta.appendOnly", "true").append(1);
    table.write().append(2);

    table.refusesAtOnce(ErrorCode.TARGET_APPEND_ONLY, () -> table.write().overwrite(3));
    table.refusesAtOnce(ErrorCode.TARGET_APPEND_ONLY, () -> table.write().reset());
    table.refusesAtOnce(
        ErrorCode.OPTION_INVALID,
        () -> table.write("delta.constraints.big", "id > 5").append(9),
        "ALTER TABLE");
  }

  @Test
  void sessionDefaultsReachANewTable() {
    TestSpark.withSetting(
        "spark.databricks.delta.properties.defaults.checkpointPolicy",
        "v2",
        () -> table.write().append(1));

    assertThat(table.write().append(2).committer()).isEqualTo("delta-spark");
    assertThat(table.properties()).containsEntry("delta.checkpointPolicy", "v2");
    assertThat(table.ids()).containsExactly(1, 2);
  }
}
