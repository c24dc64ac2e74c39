package io.sluice.merge;

import static io.sluice.merge.Merges.cdc;
import static io.sluice.merge.Merges.events;
import static io.sluice.merge.Merges.merge;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestWrite;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A table's result must not depend on which flow, option or restore came last. */
@Tag("slow")
class ChangingFlowsTest extends TableTest {
  @Test
  void flowsThatSendOtherColumnsMustAllIgnoreNulls() {
    TestWrite write = merge(table.write(), "primary_keys", "id", "order_by", "seq");
    merge(write, "include_columns", "a").append(values("id, a, seq", "(1, 3, 3)"));

    table.refusesAtOnce(
        ErrorCode.MERGE_STATE_CONFLICT,
        () -> merge(write, "include_columns", "b").append(values("id, b, seq", "(1, 2, 5)")),
        "column a",
        "ignore_null_updates");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aSharedTablesFlowsWithAColumnListMayDifferInIgnoringNulls(boolean firstIgnores) {
    TestWrite write =
        merge(
            table.writer("east"), "primary_keys", "id", "order_by", "seq", "include_columns", "a");

    merge(write, "ignore_null_updates", "" + firstIgnores)
        .append(values("id, a, seq", "(1, 7, 1), (2, NULL, 3)"));
    merge(write, "ignore_null_updates", "" + !firstIgnores)
        .append(values("id, a, seq", "(1, NULL, 2), (2, 8, 2)"));

    assertThat(table.rows("id", "a"))
        .containsExactly(firstIgnores ? "1 null" : "1 7", firstIgnores ? "2 8" : "2 null");
  }

  @Test
  void aFlowMayIgnoreNullsAfterOneThatLeftAColumnOut() {
    table.write().append(values("id, a, note", "(1, 0, 'kept')"));
    TestWrite write =
        merge(table.write(), "primary_keys", "id", "order_by", "seq", "include_columns", "a");

    write.append(values("id, a, seq", "(1, 7, 1), (2, 7, 1)"));
    merge(write, "ignore_null_updates", "true")
        .append(values("id, a, seq", "(1, NULL, 3), (2, 9, 2)"));
    write.append(values("id, a, seq", "(1, 8, 2), (2, NULL, 3)"));

    assertThat(table.rows()).containsExactly("1 8 kept", "2 null null");
  }

  @Test
  void flowsMustAgreeOnTheColumnsWhoseNullsTheyIgnore() {
    TestWrite write = merge(table.write(), "primary_keys", "id", "order_by", "seq");
    TestWrite listing = merge(write, "ignore_null_updates_columns", "a");
    listing.append(values("id, a, b, seq", "(1, 1, 1, 1), (1, NULL, NULL, 2)"));

    assertThat(table.rows()).containsExactly("1 1 null 2");
    Dataset<Row> next = values("id, a, b, seq", "(1, 3, 3, 3)");
    table.refusesAtOnce(ErrorCode.MERGE_STATE_CONFLICT, () -> write.append(next), "column a");
    table.refusesAtOnce(
        ErrorCode.SCHEMA_MISMATCH,
        () -> merge(write, "ignore_null_updates_columns", "aa").append(next),
        "ignore_null_updates_columns names 'aa'");
    table.refusesAtOnce(
        ErrorCode.OPTION_CONFLICT,
        () -> merge(listing, "ignore_null_updates", "false").append(next),
        "has a list of columns");
  }

  @Test
  void aNewColumnIsNotFilledFromBeforeADelete() {
    TestWrite write = cdc(table.write(), "ignore_null_updates", "true");
    write.append(events("1 @2, 1 red @3"));

    write.append(events("1 blue @1").withColumn("size", functions.lit(9)));

    assertThat(table.rows()).containsExactly("1 red null");
  }

  @Test
  void aRestoreUndoesTheSnapshotVersionOfARebuildAndANullKeyCanBeDeleted() {
    TestWrite write = merge(table.write(), "primary_keys", "id", "from_snapshot", "true");
    merge(write, "snapshot_version", "3", "null_equals_null", "true")
        .append(values("id", "(1), (NULL)"));
    merge(write, "snapshot_version", "100").with("refresh", "full").append(2);
    table.sql("RESTORE $t TO VERSION AS OF 0");

    merge(write, "snapshot_version", "4").append(1, 4);

    assertThat(table.rows()).containsExactly("1", "4");
  }
}
