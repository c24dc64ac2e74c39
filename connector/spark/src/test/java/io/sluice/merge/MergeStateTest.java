package io.sluice.merge;

import static io.sluice.merge.Merges.cdc;
import static io.sluice.merge.Merges.events;
import static io.sluice.merge.Merges.merge;
import static io.sluice.merge.Merges.stateFiles;
import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static io.sluice.testing.TestSpark.withSetting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.MergeResult;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.format.delta.action.Commit;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.merge.state.MergeState;
import io.sluice.merge.state.StateFolder;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import io.sluice.testing.ScriptedLogStore;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The hidden state stays in step with the table, whatever happens to either. */
@Tag("slow")
class MergeStateTest extends TableTest {
  @Override
  protected TestTable tableAt(Path folder) {
    return TestTable.remote(folder);
  }

  @Test
  void onlyTheTablesCommitSwitchesTheState() {
    ScriptedLogStore.beforeNextCommit(
        table,
        () -> {
          throw new IOException("power cut");
        });
    assertThatThrownBy(() -> cdc(table.write()).append(events("1 @9")))
        .hasMessageContaining("COMMIT_OUTCOME_UNKNOWN");
    assertThat(stateFiles(table)).hasSize(1);
    ScriptedLogStore.afterNextCommit(
        table,
        () -> {
          throw new IOException("no answer");
        });
    cdc(table.write()).append(events("2 @9"));

    cdc(table.write()).append(events("1 red @1, 2 red @1"));

    assertThat(table.rows()).containsExactly("1 red");
  }

  @Test
  void aMergeThatLosesARaceSeesTheWinnersEvents() {
    TestWrite write =
        cdc(
            table.write("node_name", "first"),
            "scd_type",
            "2",
            "flows",
            Merges.flows("first", "seq", "other", "turn"));
    TestWrite otherFlow =
        merge(write.with("node_name", "other"), "order_by", "turn", "exclude_columns", "turn, op");
    ScriptedLogStore.beforeNextCommit(
        table, () -> otherFlow.append(events("3 @2").withColumnRenamed("seq", "turn")));
    write.append(events("1 red @1, 3 red @1"));
    ScriptedLogStore.beforeNextCommit(table, () -> write.append(events("1 red @5, 2 @9")));

    write.append(events("1 blue @3, 2 blue @3"));

    assertThat(table.rows())
        .containsExactly("1 blue 3 5", "1 red 1 3", "1 red 5 null", "2 blue 3 9", "3 red 1 2");
    assertThat(table.commits()).isEqualTo(4);
    assertThat(table.entries())
        .filteredOn(name -> name.matches("_sluice_cdc/.*\\.json"))
        .hasSize(4);
    assertThat(table.entries()).noneMatch(name -> name.contains("staging/"));
  }

  @Test
  void aRestoreTakesTheStateBackAndVacuumLeavesIt() {
    TestWrite write =
        cdc(
            table.write(
                "delta.setTransactionRetentionDuration",
                "interval 1 millisecond",
                "delta.checkpointInterval",
                "1"));
    write.append(events("1 red @5, 2 @5"));
    write.append(events("1 bad @99, 3 @99"));
    String first =
        table
            .sql("DESCRIBE HISTORY $t")
            .where("version = 0")
            .selectExpr("string(timestamp)")
            .first()
            .getString(0);
    table.sql("RESTORE $t TO TIMESTAMP AS OF '%s'".formatted(first));
    write.append(events("3 @99"));
    table.sql("RESTORE $t TO VERSION AS OF 2");
    withSetting(
        "spark.databricks.delta.retentionDurationCheck.enabled",
        "false",
        () -> table.sql("VACUUM $t RETAIN 0 HOURS"));

    WriteResult result = write.append(events("1 stale @4, 1 blue @6, 2 stale @4, 3 blue @6"));

    assertThat(table.rows()).containsExactly("1 blue", "3 blue");
    assertThat(result.merge()).contains(new MergeResult(1, 1, 0, 2, 0, 0, false));
  }

  @Test
  void rowsThatOthersEditedWinOverTheState() {
    TestWrite write = cdc(table.write(), "scd_type", "2");
    write.append(events("1 red @1, 1 red @3, 2 red @1, 2 red @3"));
    table.sql(
        "INSERT OVERWRITE $t VALUES (1, 'pink', 1, NULL), (3, 'red', 1, 2), (3, 'red', 2, 4), (4,"
            + " 'red', 5, 3)");

    write.append(events("1 blue @2, 2 blue @2, 3 blue @6"));

    assertThat(table.rows())
        .containsExactly(
            "1 blue 2 3",
            "1 pink 1 2",
            "1 pink 3 null",
            "2 blue 2 null",
            "3 blue 6 null",
            "3 red 1 2",
            "3 red 2 4",
            "4 red 5 3");
    table.refuses(
        ErrorCode.MERGE_TARGET_INVALID,
        () -> write.append(events("4 blue @6")),
        "{id=4}",
        "does not end after its start");
  }

  @Test
  void anAdoptedTableGivesItsSequenceAndKeepsItsOtherColumns() {
    table
        .write()
        .append(
            values(
                "id, colour, seq, note",
                "(1, 'red', 5, 'a'), (2, 'red', 5, 'b'), (3, 'red', NULL, 'c')"));

    merge(table.write(), "primary_keys", "id", "order_by", "seq", "include_columns", "colour, seq")
        .append(events("1 blue @4, 2 blue @6, 3 blue @0"));

    assertThat(table.rows()).containsExactly("1 red 5 a", "2 blue 6 b", "3 blue 0 c");
  }

  @ParameterizedTest
  @CsvSource({
    "mode, overwrite, drop",
    "refresh, full, drop",
    "refresh, reset, truncate",
    "refresh, reset, drop"
  })
  void aResetForgetsTombstones(String option, String value, String resetMode) throws IOException {
    cdc(table.write()).append(events("1 @9"));
    TestWrite reset = table.write(option, value, "reset_mode", resetMode);

    if (value.equals("full")) {
      cdc(reset).append(events(""));
    } else {
      reset.append(events("").select("id", "colour"));
    }

    assertThat(stateFiles(table))
        .as("kept for a RESTORE, unless the table was dropped")
        .hasSize(value.equals("reset") && resetMode.equals("drop") ? 0 : 1);
    DeltaTarget target =
        new DeltaTarget(session(), TargetSpec.at(table.path(), Format.DELTA, Map.of()));
    MergeState.of(
            target, target.latest(), new StateFolder(target, Optional.empty()), Commit.MERGE_STATE)
        .superseded(Instant.now().plusSeconds(60))
        .delete(target.place());
    assertThat(stateFiles(table)).as("after the retention").isEmpty();
    assertThat(cdc(table.write()).append(events("1 red @1")).merge())
        .contains(new MergeResult(1, 0, 0, 0, 0, 0, false));
  }

  @Test
  void stateIsCompactedAndPrunedOnlyOnRequest() {
    for (int run = 1; run <= 8; run++) {
      cdc(table.write()).append(events("0 @%d, %d @%d".formatted(run * 10, run, run * 10)));
    }
    cdc(table.write(), "prune_before", "25").append(events(""));
    DeltaTarget target =
        new DeltaTarget(session(), TargetSpec.at(table.path(), Format.DELTA, Map.of()));
    StateFolder folder = new StateFolder(target, Optional.empty());
    MergeState state = MergeState.of(target, target.latest(), folder, Commit.MERGE_STATE);

    folder.sweep(state.id(), state.manifest(), Instant.now().minus(StateFolder.RETENTION));
    assertThat(stateFiles(table)).as("kept for a RESTORE").hasSize(9);
    folder.sweep(state.id(), state.manifest(), Instant.now().plusSeconds(60));
    assertThat(stateFiles(table)).hasSize(1);

    for (int run = 11; run <= 17; run++) {
      cdc(table.write()).append(events("11 @%d".formatted(run * 10)));
    }
    cdc(table.write())
        .append(events("0 red @75, 1 red @1, 2 red @1, 3 red @1, 8 red @1, 11 red @165"));

    assertThat(table.ids()).containsExactly(1, 2);
    assertThat(MergeState.of(target, target.latest(), folder, Commit.MERGE_STATE).runs())
        .hasSizeLessThan(4);
  }

  @Test
  void newColumnsAndFieldsReachRowsAndState() {
    TestWrite write = cdc(table.write(), "ignore_null_updates", "true");
    write.append(
        values(
            "id, box, seq, op",
            "(1, named_struct('x', 1), 5, 'U'), (2, named_struct('x', 2), 5, 'U')"));

    write.append(
        values(
            "id, box, tags, seq, op", "(1, named_struct('y', 7, 'x', 0), map('a', 1), 3L, 'U')"));

    assertThat(table.rows()).containsExactly("1 {1, 7} {a -> 1}", "2 {2, null} null");
  }

  @Test
  @Tag("quick")
  void otherSettingsAndLostStateAreRefused() throws IOException {
    cdc(table.write()).append(events("1 red @1"));
    Dataset<Row> next = events("1 blue @2");

    table.refusesAtOnce(
        ErrorCode.MERGE_STATE_CONFLICT,
        () -> cdc(table.write(), "primary_keys", "colour").append(next),
        "keys [id]",
        "refresh=full");
    table.refusesAtOnce(
        ErrorCode.MERGE_STATE_CONFLICT,
        () -> cdc(table.write(), "scd_type", "2").append(next),
        "scd_type 1");
    table.refusesAtOnce(
        ErrorCode.SCHEMA_MISMATCH,
        () -> cdc(table.write(), "order_by", "op").append(next),
        "ordered by INT");
    FileUtils.deleteDirectory(table.folder().resolve("_sluice_cdc").toFile());
    table.refusesAtOnce(
        ErrorCode.MERGE_STATE_CONFLICT,
        () -> cdc(table.write()).append(next),
        "is missing",
        "its own rows");

    table.write().overwrite(table.read());

    assertThat(cdc(table.write()).append(events("2 blue @2")).rowsWritten()).isEqualTo(1);
  }
}
