package io.sluice.write.contract;

import static io.sluice.testing.ScriptedLogStore.afterNextCommit;
import static io.sluice.testing.ScriptedLogStore.beforeNextCommit;
import static io.sluice.testing.TestSpark.ids;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.ExpectationResult;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a write does whichever route commits it. Each subclass forces one. */
abstract class SinkContract extends TableTest {
  private static final String POSITIVE = "expect_or_quarantine.positive";

  abstract Map<String, String> forcingOptions();

  abstract String committer();

  @Override
  protected TestTable tableAt(Path folder) {
    return TestTable.remote(folder).withDefaults(forcingOptions());
  }

  @Test
  void allFourSaveModes() {
    assertThat(table.write().save("errorifexists", ids(1)).committer()).isEqualTo(committer());
    table.refuses(ErrorCode.TARGET_EXISTS, () -> table.write().save("error", ids(9)));
    assertThat(table.write().save("ignore", ids(9)).rowsIn()).isZero();
    assertThat(table.write().append(2).committer()).isEqualTo(committer());
    assertThat(table.ids()).containsExactly(1, 2);

    assertThat(table.write().overwrite(3).committer()).isEqualTo(committer());
    assertThat(table.ids()).containsExactly(3);
    assertThat(table.commits()).isEqualTo(3);
  }

  @Test
  void refreshReplacesOneWritersRowsAndRejectsInOneCommit() {
    table.writer("east").with(POSITIVE, "id > 0").append(1, 2, -1);
    table.writer("west").with(POSITIVE, "id > 0").append(3, -3);

    WriteResult result =
        table.writer("east").with(POSITIVE, "id > 0", "refresh", "full").append(4, -4);

    assertThat(result)
        .isEqualTo(
            new WriteResult(
                2,
                1,
                1,
                0,
                committer(),
                List.of(new ExpectationResult("positive", "quarantine", 1, 1))));
    assertThat(table.rows()).containsExactly("east 4", "west 3");
    assertThat(table.quarantine().rows("_pipeline_writer", "id"))
        .containsExactly("east -4", "west -3");
    assertThat(table.commits()).isEqualTo(3);
  }

  @Test
  void emptyOverwriteRemovesOnlyTheWritersRows() {
    table.writer("east").append(1, 2);
    table.writer("west").append(3);

    table.writer("east").overwrite();

    assertThat(table.rows()).containsExactly("west 3");
  }

  @Test
  void refreshSeparatesWritersThatOptimizeMixed() {
    table.writer("east").append(1, 2);
    table.writer("west").append(3);
    table.sql("OPTIMIZE $t");
    table.writer("east").append(4);
    long commits = table.commits();

    table.writer("east").overwrite(5);

    assertThat(table.rows()).containsExactly("east 5", "west 3");
    assertThat(table.commits()).isEqualTo(commits + 1);
  }

  @Test
  void predicateWritersReplaceTheirOwnRows() {
    table.write("shared.where", "id < 10").append(1, 2);
    table.write("shared.where", "id >= 10").append(11);

    assertThat(table.write("shared.where", "ID<10").overwrite(3).committer())
        .isEqualTo(committer());

    assertThat(table.rows()).containsExactly("11", "3");
  }

  @ParameterizedTest
  @ValueSource(strings = {"drop", "truncate"})
  void resetForgetsReplayMarkers(String resetMode) {
    table.write().txn("a", 0).append(1, 2);
    table.write("reset_mode", resetMode).reset();
    table.write().txn("a", 0).append(1, 2);
    table.write().txn("a", 0).append(1, 2);

    assertThat(table.ids()).containsExactly(1, 2);
  }

  @Test
  void replayedOverwriteChangesNothing() {
    table.write().txn("a", 5).overwrite(1);
    table.write().append(2);

    assertThat(table.write().txn("a", 5).overwrite(1).committer()).isEqualTo("none");

    assertThat(table.ids()).containsExactly(1, 2);
  }

  @Test
  void overwriteWhereAppliesTheWholeCondition() {
    table
        .write()
        .partitionBy("p")
        .append(values("id, p", "(1, 'a'), (2, 'b'), (5, 'b'), (9, 'c'), (3, NULL)"));
    TestWrite replace = table.write("replaceWhere", "p = 'a' OR id + 1 > 5");

    table.refuses(
        ErrorCode.ROW_OUTSIDE_CONDITION,
        () -> replace.overwrite(values("id, p", "(2, 'b')")),
        "id=2");
    replace.overwrite(values("id, p", "(7, 'b')"));

    assertThat(table.rows()).containsExactly("2 b", "3 null", "7 b");
  }

  @Test
  void dynamicOverwriteStaysInsideTheWritersFilledPartitions() {
    table.writer("east").partitionBy("p").append(values("id, p", "(1, 'a'), (2, 'b'), (3, NULL)"));
    table.writer("west").append(values("id, p", "(4, 'a')"));

    WriteResult result =
        table
            .writer("east")
            .with("partitionOverwriteMode", "DYNAMIC")
            .overwrite(values("id, p", "(5, 'a'), (6, NULL)"));

    assertThat(result.committer()).isEqualTo(committer());
    assertThat(table.ids()).containsExactly(2, 4, 5, 6);
  }

  @Test
  void partitionValuesComeBackUnchanged() {
    TestSpark.withSetting(
        "spark.sql.session.timeZone",
        "Asia/Tokyo",
        () ->
            table
                .write()
                .partitionBy("p", "at")
                .append(
                    values(
                            "id, p",
                            "(1, 'p:q'), (2, '5% off'), (3, 'u/v'), (4, NULL), (5, 'a=b#?')")
                        .selectExpr("*", "TIMESTAMP '2024-03-01 09:00:00.123456' AS at")));

    assertThat(table.rows("id", "p"))
        .containsExactly("1 p:q", "2 5% off", "3 u/v", "4 null", "5 a=b#?");
    assertThat(table.rows("at")).containsOnly("2024-03-01 00:00:00.123456");
  }

  @Test
  void failedWriteLeavesNothingBehind() {
    table.write(POSITIVE, "id > 0").append(1, -1);

    table.refuses(
        ErrorCode.EXPECTATION_FAILED,
        () ->
            table
                .write(POSITIVE, "id > 0", "expect_or_fail.small", "id < 9")
                .overwrite(2, -2, 3, 9),
        "small",
        "id=9");
  }

  @Test
  void commitThatLandsAndThenThrowsKeepsItsFiles() {
    table.write().append(1);
    afterNextCommit(
        table,
        () -> {
          throw new IOException("connection reset");
        });

    assertThat(table.write().append(2).rowsWritten()).isEqualTo(1);

    assertThat(table.ids()).containsExactly(1, 2);
  }

  @Test
  void retryAfterTheQuarantineCommittedCompletesTheRest() {
    TestWrite write = table.write("expect_or_quarantine.lucky", "rand() < 0.5").txn("a", 1);
    Dataset<Row> rows = ids(IntStream.range(0, 50).toArray());
    beforeNextCommit(
        table,
        () -> {
          throw new IOException("timed out");
        });
    assertThatThrownBy(() -> write.append(rows))
        .hasMessageContaining("COMMIT_OUTCOME_UNKNOWN")
        .hasMessageContaining("'" + table.quarantine().path() + "' had already committed");
    assertThat(table.dataFiles()).as("files of a commit that may yet land").isNotEmpty();

    write.append(rows);
    write.append(rows);

    assertThat(Stream.concat(table.ids().stream(), table.quarantine().ids().stream()).sorted())
        .isEqualTo(IntStream.range(0, 50).boxed().toList());
  }

  @Test
  void writersThatCreateTheTableTogetherBothKeepTheirRows() {
    beforeNextCommit(table, () -> table.writer("west").append(values("id, note", "(2, 'x')")));

    table.writer("east").append(1);

    assertThat(table.rows()).containsExactly("east 1 null", "west 2 x");
    assertThat(table.dataFiles()).hasSize(2);
  }

  @Test
  void twoFirstOverwritesByOneWriterSerialise() {
    beforeNextCommit(table, () -> table.writer("east").overwrite(1));

    table.writer("east").overwrite(2);

    assertThat(table.ids()).containsExactly(2);
  }

  @Test
  void overwriteThatLosesARaceRepeatsTheCommitNotTheJob() {
    table.writer("east").append(1);
    beforeNextCommit(
        table,
        () -> {
          table.writer("west").append(3);
          table.writer("east").append(2);
        });
    var reads = TestSpark.session().sparkContext().longAccumulator();
    Dataset<Row> counted =
        ids(4)
            .filter(
                (org.apache.spark.api.java.function.FilterFunction<Row>)
                    row -> {
                      reads.add(1);
                      return true;
                    });

    table.writer("east").overwrite(counted);

    assertThat(table.rows()).containsExactly("east 4", "west 3");
    assertThat(reads.value()).isEqualTo(1);
  }

  @Test
  void rivalWithTheSameTransactionMakesTheWriteAReplay() {
    table.write().append(1);
    beforeNextCommit(table, () -> table.write().txn("a", 1).append(2));

    assertThat(table.write().txn("a", 1).append(2).rowsWritten()).isZero();

    assertThat(table.ids()).containsExactly(1, 2);
    assertThat(table.dataFiles()).hasSize(2);
  }

  @Test
  void historyHasTheModeMetricsAndUserMetadata() {
    table.write().append(1);
    table.write("userMetadata", "night \"load\"").append(2, 3);
    table.write().overwrite(4);

    assertThat(
            TestTable.text(
                table
                    .sql("DESCRIBE HISTORY $t")
                    .filter("version > 0")
                    .selectExpr(
                        "operation",
                        "operationParameters.mode",
                        "isBlindAppend",
                        "operationMetrics.numOutputRows",
                        "userMetadata")))
        .containsExactly("WRITE Append true 2 night \"load\"", "WRITE Overwrite false 1 null");
  }

  @Test
  void checkpointsHoldFilesOwnersAndMarkers() throws IOException {
    table
        .writer("east")
        .with("metadata.properties.delta.checkpointInterval", "2")
        .txn("a", 0)
        .append(1);
    table.writer("west").append(2);
    table.writer("west").append(3);
    Files.delete(table.folder().resolve("_delta_log/00000000000000000000.json"));
    Files.delete(table.folder().resolve("_delta_log/00000000000000000001.json"));

    table.writer("east").txn("a", 0).append(1);
    assertThat(table.writer("west").overwrite(4).committer()).isEqualTo(committer());

    assertThat(table.entries()).contains("_delta_log/00000000000000000002.checkpoint.parquet");
    assertThat(table.rows()).containsExactly("east 1", "west 4");
  }
}
