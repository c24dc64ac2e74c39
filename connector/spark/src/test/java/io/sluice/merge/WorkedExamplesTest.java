package io.sluice.merge;

import static io.sluice.merge.Merges.cdc;
import static io.sluice.merge.Merges.events;
import static io.sluice.merge.Merges.merge;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.api.MergeResult;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestWrite;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The examples of DLT's manual, and the cases that similar tools get wrong. */
@Tag("slow")
class WorkedExamplesTest extends TableTest {
  private static final String USERS =
      """
      (124, 'Raul', 'Oaxaca', 'INSERT', 1), (123, 'Isabel', 'Monterrey', 'INSERT', 1),
      (125, 'Mercedes', 'Tijuana', 'INSERT', 2), (126, 'Lily', 'Cancun', 'INSERT', 2),
      (123, NULL, NULL, 'DELETE', 6), (125, 'Mercedes', 'Guadalajara', 'UPDATE', 6),
      (125, 'Mercedes', 'Mexicali', 'UPDATE', 5), (123, 'Isabel', 'Chihuahua', 'UPDATE', 5)\
      """;

  @Test
  @Tag("quick")
  void usersAsType1AndThenTruncated() {
    WriteResult result = users(USERS, "truncate_where", "operation = 'TRUNCATE'");

    assertThat(table.rows())
        .containsExactly("124 Raul Oaxaca", "125 Mercedes Guadalajara", "126 Lily Cancun");
    assertThat(result.toJson())
        .endsWith(
            "\"merge\":{\"inserted\":4,\"updated\":3,\"deleted\":1,\"late\":0,\"tied\":0,\"unchanged\":0,\"snapshot_skipped\":false}}");

    result =
        users("(NULL + 1, NULL, NULL, 'TRUNCATE', 3)", "truncate_where", "operation = 'TRUNCATE'");

    assertThat(table.rows()).containsExactly("125 Mercedes Guadalajara");
    assertThat(result.merge()).contains(new MergeResult(0, 0, 2, 0, 0, 0, false));
  }

  @Test
  @Tag("quick")
  void usersAsType2() {
    users(USERS, "scd_type", "2");

    assertThat(table.schema())
        .isEqualTo("struct<userId:int,name:string,city:string,__start_at:int,__end_at:int>");
    assertThat(table.rows())
        .containsExactly(
            "123 Isabel Chihuahua 5 6",
            "123 Isabel Monterrey 1 5",
            "124 Raul Oaxaca 1 null",
            "125 Mercedes Guadalajara 6 null",
            "125 Mercedes Mexicali 5 6",
            "125 Mercedes Tijuana 2 5",
            "126 Lily Cancun 2 null");
  }

  @Test
  void usersWithTheCityUntracked() {
    users(USERS, "scd_type", "2", "track_history_except_columns", "city");

    assertThat(table.rows())
        .containsExactly(
            "123 Isabel Chihuahua 1 6",
            "124 Raul Oaxaca 1 null",
            "125 Mercedes Guadalajara 2 null",
            "126 Lily Cancun 2 null");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1 | 2 Carmel, 3 Los Angeles, 4 Death Valley, 6 Kings Canyon
          2 | 1 Oaxaca 0 1, 2 Carmel 1 null, 2 Monterrey 0 1, 3 Los Angeles 1 null, 3 Tijuana 0 1, 4 Death Valley 1 null, 6 Kings Canyon 1 null
          """)
  void numberedSnapshots(String type, String expected) {
    TestWrite write = snapshots("scd_type", type);
    merge(write, "snapshot_version", "0")
        .append(values("id, city", "(1, 'Oaxaca'), (2, 'Monterrey'), (3, 'Tijuana')"));
    write.append(
        values(
            "id, city",
            "(2, 'Carmel'), (3, 'Los Angeles'), (4, 'Death Valley'), (6, 'Kings Canyon')"));

    assertThat(table.rows()).containsExactly(expected.split(", "));
  }

  @Test
  void snapshotsTakeTheTimeOfTheirWrite() {
    snapshots("scd_type", "2").append(values("id, a", "(1, 'a1'), (2, 'a2')"));
    snapshots("scd_type", "2").append(values("id, a", "(2, 'b2'), (3, 'a3')"));

    List<String> rows = table.rows();
    String first = rows.get(0).substring("1 a1 ".length()).replaceFirst("^(\\S+ \\S+) .*", "$1");
    String second = rows.get(3).substring("3 a3 ".length()).replace(" null", "");
    assertThat(table.schema()).endsWith("__start_at:timestamp,__end_at:timestamp>");
    assertThat(first).isLessThan(second);
    assertThat(rows)
        .containsExactly(
            "1 a1 " + first + " " + second,
            "2 a2 " + first + " " + second,
            "2 b2 " + second + " null",
            "3 a3 " + second + " null");
  }

  @Test
  @Tag("quick")
  void snapshotsWithOneTrackedColumn() {
    TestWrite write = snapshots("scd_type", "2", "track_history_columns", "a");
    merge(write, "snapshot_version", "1")
        .append(values("id, a, b", "(1, 'a1', 'b1'), (2, 'a2', 'b2'), (4, 'a4', 'b4')"));
    merge(write, "snapshot_version", "2")
        .append(values("id, a, b", "(2, 'a2_novo', 'b2'), (3, 'a3', 'b3'), (4, 'a4', 'b4_new')"));

    assertThat(table.rows())
        .containsExactly(
            "1 a1 b1 1 2",
            "2 a2 b2 1 2",
            "2 a2_novo b2 2 null",
            "3 a3 b3 2 null",
            "4 a4 b4_new 1 null");
  }

  @Test
  @Tag("quick")
  void aTombstoneStopsALateUpsertAndAStaleDeleteLoses() {
    cdc(table.write()).append(events("3 @8, 2 blue @20"));
    WriteResult result = cdc(table.write()).append(events("3 red @6, 2 @15"));

    assertThat(table.rows()).containsExactly("2 blue");
    assertThat(result.merge()).contains(new MergeResult(0, 0, 0, 2, 0, 0, false));
    assertThat(result.committer()).isEqualTo("none");
  }

  @Test
  @Tag("quick")
  void aLateEventSplitsCollapsedOnes() {
    cdc(table.write(), "scd_type", "2").append(events("1 red @1, 1 red @3, 2 red @5"));
    cdc(table.write(), "scd_type", "2").append(events("1 blue @2, 2 blue @3"));

    assertThat(table.rows())
        .containsExactly("1 blue 2 3", "1 red 1 2", "1 red 3 null", "2 blue 3 5", "2 red 5 null");
  }

  @Test
  void tiesAreCountedAndADeleteWinsThem() {
    WriteResult first =
        cdc(table.write()).append(events("1 red @1, 1 blue @1, 2 red @1, 2 red @1, 3 blue @1"));
    WriteResult second = cdc(table.write()).append(events("2 @1, 3 red @1"));

    assertThat(table.rows()).containsExactly("1 red", "3 red");
    assertThat(first.merge()).contains(new MergeResult(3, 0, 0, 0, 1, 1, false));
    assertThat(second.merge()).contains(new MergeResult(0, 0, 0, 0, 2, 0, false));
  }

  @Test
  void compoundKeysWithOddNamesStayApart() {
    TestWrite write =
        merge(
            table.write("expect_or_drop.known", "`unit.cost` > 0"),
            "primary_keys",
            "`unit.cost`, `net-mass`",
            "order_by",
            "[\"`a.b`\"]",
            "exclude_columns",
            "`a.b`");
    String columns = "`unit.cost`, `net-mass`, `a.b`, `kind`, `x``y`";
    write.append(values(columns, "(45, 6, 1, 'a', 1), (4, 56, 1, 'b', 1), (0, 0, 1, 'c', 1)"));
    write.append(values(columns, "(45, 6, 2, 'd', 2), (4, 56, 0, 'e', 2)"));

    assertThat(table.rows()).containsExactly("4 56 b 1", "45 6 d 2");
  }

  @Test
  void rulesRunFirstAndJudgeADeleteByKeyAndSequenceAlone() {
    TestWrite write =
        cdc(
            table.write(
                "expect_or_quarantine.positive",
                "qty > 0",
                "expect_or_drop.early",
                "id < 9 OR seq < 2"));
    WriteResult result =
        write.append(
            values(
                "id, qty, seq, op",
                "(1, 3, 1, 'U'), (1, 5, 2, 'U'), (1, -4, 3, 'U'), (2, 1, 1, 'U'), (2, NULL, 2,"
                    + " 'D'), (9, 1, 1, 'U'), (9, NULL, 2, 'D')"));

    assertThat(table.rows()).containsExactly("1 5", "9 1");
    assertThat(table.quarantine().rows("id", "qty", "seq")).containsExactly("1 -4 3");
    assertThat(List.of(result.rowsWritten(), result.rowsQuarantined(), result.rowsDropped()))
        .containsExactly(5L, 1L, 1L);
  }

  @Test
  void aRejectedSnapshotRowLeavesItsKeyAlone() {
    TestWrite write =
        snapshots()
            .with("expect_or_quarantine.positive", "qty > 0", "expect_or_drop.small", "qty < 100");
    write.append(values("id, qty", "(1, 1), (2, 2), (3, 3)"));
    WriteResult result = write.append(values("id, qty", "(1, -1), (2, 200)"));

    assertThat(table.rows()).containsExactly("1 1", "2 2");
    assertThat(result.merge()).contains(new MergeResult(0, 0, 1, 0, 0, 0, false));
    table.refuses(
        ErrorCode.VALUE_INVALID,
        () -> write.append(values("id, qty", "(1, 1), (NULL, -1)").coalesce(1)),
        "key column id is NULL");
  }

  @Test
  void lateAndEmptySnapshotsChangeNothingUnasked() {
    TestWrite write = snapshots("snapshot_version", "2024-03-02");
    write.append(1, 2);

    WriteResult late = snapshots("snapshot_version", "2024-03-01").append(3);

    assertThat(late)
        .isEqualTo(
            new WriteResult(
                1,
                0,
                0,
                1,
                "none",
                List.of(),
                Optional.of(new MergeResult(0, 0, 0, 1, 0, 0, true))));
    TestWrite next = snapshots("snapshot_version", "2024-03-03");
    table.refuses(ErrorCode.SNAPSHOT_EMPTY, next::append, "allow_empty_snapshot");
    table.refusesAtOnce(
        ErrorCode.SCHEMA_MISMATCH,
        () -> snapshots("snapshot_version", "7").append(1),
        "DATE",
        "BIGINT");
    assertThat(table.ids()).containsExactly(1, 2);

    merge(next, "allow_empty_snapshot", "true").append();

    assertThat(table.ids()).isEmpty();
  }

  private TestWrite snapshots(String... options) {
    return merge(merge(table.write(), "primary_keys", "id", "from_snapshot", "true"), options);
  }

  private WriteResult users(String rows, String... options) {
    return merge(
            merge(
                table.write(),
                "primary_keys",
                "userId",
                "order_by",
                "sequenceNum",
                "delete_where",
                "operation = 'DELETE'",
                "exclude_columns",
                "operation, sequenceNum"),
            options)
        .save("errorifexists", values("userId, name, city, operation, sequenceNum", rows));
  }
}
