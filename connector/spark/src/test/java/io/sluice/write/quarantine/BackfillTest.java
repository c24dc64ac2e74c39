package io.sluice.write.quarantine;

import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.delta.tables.DeltaTable;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.testing.ScriptedLogStore;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.util.List;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A partial overwrite replaces the rejects of its part, and no others. */
@Tag("slow")
class BackfillTest extends TableTest {
  private static final String POSITIVE = "expect_or_quarantine.positive";
  private static final String DATED = "expect_or_quarantine.dated";
  private static final String WHERE = "replaceWhere";
  private static final String OVERWRITE_MODE = "partitionOverwriteMode";

  private static Dataset<Row> rows(String rows) {
    return values("id, day", rows);
  }

  @Test
  void repeatReplacesItsRejectsAlsoThoseOutsideTheCondition() {
    TestWrite write = table.write(POSITIVE, "id > 0");
    Dataset<Row> first = rows("(1, 1), (-1, 1), (-2, 1), (-3, NULL), (-4, 9)");
    write.with(WHERE, "day = 1").overwrite(first);
    write.with(WHERE, "day = 2").overwrite(rows("(2, 2), (-5, 2), (-6, NULL)"));

    WriteResult again = write.with(WHERE, "DAY=1").overwrite(first);

    assertThat(again.rowsQuarantined()).isEqualTo(4);
    assertThat(table.ids()).containsExactly(1, 2);
    assertThat(table.quarantine().ids()).containsExactly(-6, -5, -4, -3, -2, -1);
  }

  @Test
  void compactedQuarantineKeepsOtherPartsAndWritersWhenTheRuleIsGone() {
    TestWrite east = table.writer("east").with(POSITIVE, "id > 0");
    east.append(rows("(-1, 1), (-2, 2)"));
    table
        .writer("west")
        .with(POSITIVE, "id > 0", WHERE, "day = 3")
        .overwrite(rows("(-3, 3), (-4, 1)"));
    east.with(WHERE, "day IN (1, 3)").overwrite(rows("(-5, 3), (-6, NULL)"));
    assertThat(table.quarantine().ids()).containsExactly(-6, -5, -4, -3, -2);
    table.quarantine().sql("OPTIMIZE $t");

    table.writer("east").with(WHERE, "day IN (1, 3)").overwrite(rows("(5, 3)"));

    assertThat(table.quarantine().ids()).containsExactly(-4, -3, -2);
  }

  @Test
  void conditionSeesRejectsAsTheTableWouldStoreThem() {
    TestWrite write = table.write("schema_definition", "id INT, day INT", POSITIVE, "id > 0");
    write.append(rows("(-1, 10), (-2, 2)"));
    write.append(rows("(-3, '10'), (-4, 'never'), (-5, '2')"));
    write.append(rows("(-6, 0)"));

    write
        .with(WHERE, "(day IS NULL OR 10 / day = 1) AND note IS NULL")
        .overwrite(values("id, day, note", "(1, 10, CAST(NULL AS STRING))"));

    assertThat(table.quarantine().ids()).containsExactly(-6, -5, -4, -2);
  }

  @Test
  void conditionOnAGeneratedColumnFindsRejectsThatLackIt() {
    DeltaTable.create(TestSpark.session())
        .location(table.path())
        .addColumn("id", "INT")
        .addColumn("day", "INT")
        .addColumn(
            DeltaTable.columnBuilder(TestSpark.session(), "week")
                .dataType("BIGINT")
                .generatedAlwaysAs("day DIV 7")
                .build())
        .execute();
    TestWrite write = table.write(POSITIVE, "id > 0");
    write.append(rows("(-1, 1), (-2, 8)"));

    write.with(WHERE, "week BETWEEN 1 AND 2").overwrite(rows("(2, 8)"));

    assertThat(table.quarantine().ids()).containsExactly(-1);
  }

  @Test
  void conditionThatMovesWithTheSessionIsAnotherPart() {
    TestWrite write = table.write(POSITIVE, "id > 0", WHERE, "day = ${backfill.day}");
    TestSpark.withSetting("backfill.day", "1", () -> write.overwrite(rows("(-1, 1)")));
    TestSpark.withSetting("backfill.day", "2", () -> write.overwrite(rows("(-2, 2)")));
    TestWrite timed = write.with(WHERE, "day > unix_micros(current_timestamp())");
    timed.overwrite(rows("(-3, 3)"));
    timed.overwrite(rows("(-4, 4)"));

    assertThat(table.quarantine().ids()).containsExactly(-4, -3, -2, -1);
  }

  @ParameterizedTest
  @CsvSource({"delta, delta", "parquet, delta", "delta, csv"})
  void dynamicOverwriteReplacesTheRejectsOfItsPartitions(String format, String quarantine) {
    TestWrite plain =
        table
            .write("format", format, "quarantine.format", quarantine, OVERWRITE_MODE, "dynamic")
            .partitionBy("day");
    TestWrite write = plain.with(POSITIVE, "id > 0", DATED, "day > 0");
    Dataset<Row> first = rows("(1, 1), (-1, 1), (-2, 2), (3, NULL), (4, 0)");
    write.overwrite(first);
    write.overwrite(rows("(5, 3), (6, NULL), (7, 0)"));
    write.overwrite(first);
    assertThat(rejects(quarantine, "id")).containsExactly("-1", "-2", "3", "4", "6", "7");

    write.overwrite(rows("(-8, 2)"));
    plain.overwrite(rows("(5, 3), (6, 3), (7, 3)"));

    assertThat(rejects(quarantine, "id")).containsExactly("-1", "-8", "3", "4");
  }

  @ParameterizedTest
  @ValueSource(strings = {"csv", "json", "parquet"})
  void quarantineOfPlainFilesKeepsTheOtherRowsOfAFileUnchanged(String format) {
    TestWrite write = table.write(POSITIVE, "id > 0", "quarantine.format", format);
    String columns = "id, day, note";
    write.append(
        values(columns, "(-1, 1, 'x'), (-2, 2, ''), (-3, 2, NULL), (-4, 2, ' a,\"b\"\\nc')")
            .coalesce(1));
    List<String> others =
        rejects(format, "*").stream().filter(row -> !row.startsWith("-1")).toList();
    Dataset<Row> backfill = values(columns, "(-5, 1, 'y'), (-6, NULL, 'z')");

    write.with(WHERE, "day = 1").overwrite(backfill);
    write.with(WHERE, "day = 1").overwrite(backfill);
    assertThat(rejects(format, "id")).containsExactly("-2", "-3", "-4", "-5", "-6");
    write.with(WHERE, "day = 1").overwrite(values(columns, "(5, 1, 'y')"));

    assertThat(rejects(format, "*")).isEqualTo(others);
  }

  @Test
  @Tag("quick")
  void otherSinksOfOneQuarantineKeepTheirRejects() {
    String[] options = {
      POSITIVE, "id > 0", WHERE, "day = 1", "quarantine.path", table.quarantine().path()
    };
    table.write(options).overwrite(rows("(-1, 1)"));
    TestTable.local(lake.resolve("returns")).write(options).overwrite(rows("(-2, 1)"));

    table.write(options).overwrite(rows("(-3, 1)"));

    assertThat(table.quarantine().ids()).containsExactly(-3, -2);
  }

  @Test
  void isQuarantineSinkReplacesWhatItsOwnConditionNames() {
    TestWrite write = table.write("is_quarantine", "true", POSITIVE, "id > 0");
    write.append(rows("(-1, 1), (-2, 2)"));

    write.with(WHERE, "day = 1").overwrite(rows("(1, 1), (-3, 1)"));
    table.refuses(
        ErrorCode.ROW_OUTSIDE_CONDITION,
        () -> write.with(WHERE, "day = 1").overwrite(rows("(-4, 2)")));

    assertThat(table.ids()).containsExactly(-3, -2);
  }

  @Test
  void backfillThatAnotherOvertakesKeepsItsOwnRejects() {
    TestTable remote = TestTable.remote(table.folder());
    TestWrite write = remote.write(POSITIVE, "id > 0", WHERE, "day = 1");
    ScriptedLogStore.beforeNextCommit(remote, () -> write.overwrite(rows("(1, 1), (-1, 1)")));

    write.overwrite(rows("(2, 1), (-2, 1)"));

    assertThat(remote.ids()).containsExactly(2);
    assertThat(remote.quarantine().ids()).containsExactly(-2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"delta", "json"})
  void failedAppendLeavesNoRejectsForItsRepeatToDouble(String format) {
    TestTable remote = TestTable.remote(table.folder());
    TestWrite write = remote.write(POSITIVE, "id > 0", "quarantine.format", format);
    write.append(1, -1);
    ScriptedLogStore.beforeNextCommit(
        remote, () -> remote.sql("ALTER TABLE $t ADD CONSTRAINT small CHECK (id < 2)"));

    assertThatThrownBy(() -> write.append(2, -2))
        .hasMessageContaining("CONSTRAINT_VIOLATED")
        .hasMessageNotContaining("had already committed");
    remote.sql("ALTER TABLE $t DROP CONSTRAINT small");
    write.append(2, -2);

    assertThat(remote.ids()).containsExactly(1, 2);
    assertThat(rejects(format, "id")).containsExactly("-1", "-2");
  }

  @Test
  void equalRejectsOfDifferentPartsAreEachKeptUntilTheirOwnPartIsRepeated() {
    TestWrite write = table.write(POSITIVE, "id > 0");
    write.overwrite(rows("(1, 1), (-1, NULL)"));
    write.with(WHERE, "day IN (2, 3)").overwrite(rows("(2, 2), (-1, NULL)"));
    write.with(WHERE, "day IN (3, 4)").overwrite(rows("(4, 4), (-1, NULL)"));
    write.with(WHERE, "day IN (3, 4)").overwrite(rows("(4, 4), (-1, NULL)"));
    assertThat(table.quarantine().ids()).containsExactly(-1, -1, -1);

    write.with(WHERE, "day IN (2, 3)").overwrite(rows("(2, 2)"));

    assertThat(table.quarantine().ids()).containsExactly(-1, -1);
  }

  private List<String> rejects(String format, String column) {
    DataFrameReader reader = TestSpark.session().read().format(format);
    if (format.equals("csv")) {
      reader = reader.option("header", true).option("multiLine", true).option("nullValue", "none");
    }
    Dataset<Row> rows = reader.load(table.quarantine().path());
    return TestTable.text(
        column.equals("*")
            ? rows.select("id", "note", "_failed_expectations", "_quarantined_at")
            : rows.select(column));
  }
}
