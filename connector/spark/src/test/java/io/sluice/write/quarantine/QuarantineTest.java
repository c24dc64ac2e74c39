package io.sluice.write.quarantine;

import static io.sluice.testing.TestSpark.ids;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.testing.RemoteFileSystem;
import io.sluice.testing.ScriptedLogStore;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class QuarantineTest extends TableTest {
  private static final String POSITIVE = "expect_or_quarantine.positive";

  @Test
  @Tag("quick")
  void rejectKeepsItsColumnsAndNamesEveryRuleItBroke() {
    table
        .write(
            POSITIVE,
            "qty > 0",
            "expect_or_quarantine.known",
            "id < 4",
            "expect.Even",
            "id % 2 = 0")
        .append(values("id, qty", "(1, 5), (2, NULL), (4, 5), (5, -1)"));

    assertThat(table.ids()).containsExactly(1);
    assertThat(table.quarantine().schema())
        .isEqualTo(
            "struct<id:int,qty:int,_failed_expectations:array<string>,_quarantined_at:timestamp>");
    assertThat(table.quarantine().rows("id", "_failed_expectations", "_quarantined_at <= now()"))
        .containsExactly("2 [positive] true", "4 [known] true", "5 [Even, known, positive] true");
  }

  @Test
  void cleanWriteCreatesTheQuarantineOnceAndThenLeavesItAlone() {
    table.write(POSITIVE, "id > 0").append(1);
    table.write(POSITIVE, "id > 0").append(2);

    assertThat(table.quarantine().ids()).isEmpty();
    assertThat(table.quarantine().commits()).isEqualTo(1);
  }

  @Test
  void isQuarantineTakesTheRejectsInsteadAndCanReadEarlierOnes() {
    TestTable earlier = TestTable.local(lake.resolve("earlier"));
    earlier.write("is_quarantine", "true", "expect_or_quarantine.big", "id > 5").append(-1, 1, 9);

    WriteResult result =
        table.write("is_quarantine", "true", POSITIVE, "id > 0").append(earlier.read());

    assertThat(
            List.of(
                result.rowsIn(),
                result.rowsWritten(),
                result.rowsQuarantined(),
                result.rowsDropped()))
        .containsExactly(2L, 0L, 1L, 1L);
    assertThat(table.rows("id", "_failed_expectations")).containsExactly("-1 [positive]");
    assertThat(table.quarantine().folder()).doesNotExist();
  }

  @Test
  void rulesRunBeforeCastsAndNotNull() {
    table
        .write("schema_definition", "id INT NOT NULL", POSITIVE, "CAST(id AS INT) > 0")
        .append(values("id", "('1'), ('x'), (NULL)"));

    assertThat(table.schema()).isEqualTo("struct<id:int>");
    assertThat(table.ids()).containsExactly(1);
    assertThat(table.quarantine().rows("id")).containsExactly("null", "x");
  }

  @Test
  void quarantineTakesEveryInputThatTheTargetTakes() {
    table.write().append(values("id", "(1L)"));
    table.write(POSITIVE, "id > 0").append(-1);

    table.write(POSITIVE, "id > 0").append(values("id, note", "(-5000000000L, 'x')"));

    assertThat(table.quarantine().rows("id", "note")).containsExactly("-1 null", "-5000000000 x");
  }

  @Test
  void rejectOfAnotherTypeGetsAColumnOfItsOwn() {
    TestWrite write =
        table.write("schema_definition", "id INT", POSITIVE, "try_cast(id AS INT) > 0");
    write.append(1, -1);

    write.append(values("id", "('2'), ('n/a')"));

    assertThat(table.ids()).containsExactly(1, 2);
    assertThat(table.quarantine().rows("id", "id_as_string"))
        .containsExactly("-1 null", "null n/a");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void overwriteCannotClearWhatAnIsQuarantineSinkWrote(boolean directWriteFirst) {
    List<Runnable> writes =
        List.of(
            () -> table.quarantine().write("is_quarantine", "true", POSITIVE, "id > 0").append(-1),
            () -> table.write(POSITIVE, "id > 0").append(-2));
    writes.get(directWriteFirst ? 0 : 1).run();
    writes.get(directWriteFirst ? 1 : 0).run();

    table
        .quarantine()
        .refusesAtOnce(
            ErrorCode.QUARANTINE_CONFLICT,
            () -> table.write(POSITIVE, "id > 0").overwrite(3),
            "is_quarantine");
  }

  @ParameterizedTest
  @CsvSource({"overwrite, '[2]', '[-2]'", "append, '[1, 2]', '[-2, -1]'"})
  void writeThatAnOverwriteOvertakesKeepsItsRejects(String mode, String rows, String rejects) {
    TestTable remote = TestTable.remote(table.folder());
    TestWrite east = remote.writer("east").with(POSITIVE, "id > 0");
    ScriptedLogStore.beforeNextCommit(remote, () -> east.overwrite(1, -1));

    east.save(mode, ids(2, -2));

    assertThat(remote.ids()).hasToString(rows);
    assertThat(remote.quarantine().ids()).hasToString(rejects);
  }

  @Test
  void retryReplacesTheRejectsOfItsEarlierTryAlsoAfterOptimize() {
    TestTable remote = TestTable.remote(table.folder());
    TestWrite write = remote.write(POSITIVE, "id > 0");
    write.txn("job", 1).append(1, -1);
    ScriptedLogStore.beforeNextCommit(
        remote,
        () -> {
          throw new IOException("down");
        });
    assertThatThrownBy(() -> write.txn("job", 2).append(2, -2))
        .hasMessageContaining("had already committed");
    remote.quarantine().sql("OPTIMIZE $t");

    write.txn("job", 2).append(2, -2, -3);

    assertThat(remote.quarantine().ids()).containsExactly(-3, -2, -1);
  }

  @Test
  void overwriteWithoutRulesNeedsNoAccessBesideTheTable() {
    TestTable remote =
        TestTable.remote(lake.resolve(RemoteFileSystem.FORBIDDEN.replace("_quarantine", "")));

    assertThat(remote.write().overwrite(1).rowsWritten()).isEqualTo(1);
    assertThatThrownBy(() -> remote.write(POSITIVE, "id > 0").overwrite(1))
        .hasMessageContaining("STORAGE_FAILED");
  }

  @Test
  void rejectOutsideTheWritersPredicateIsStillTheWriters() {
    TestWrite low = table.write("shared.where", "id < 10", POSITIVE, "id > 0");
    low.append(values("id", "(1), (NULL)"));
    table.write("shared.where", "id > 10", "expect_or_quarantine.small", "id < 20").append(11, 21);

    low.overwrite(2);

    assertThat(table.quarantine().rows("id")).containsExactly("21");
  }

  @Test
  void twoTargetsCanFeedOneQuarantineButNotClearIt() {
    TestTable rejects = TestTable.local(lake.resolve("rejects"));
    String[] options = {
      POSITIVE,
      "id > 0",
      "quarantine.path",
      rejects.path(),
      "quarantine.metadata.properties.kind",
      "rejects"
    };
    table.write(options).txn("job", 1).append(-1);
    TestTable.local(lake.resolve("returns")).write(options).txn("job", 1).append(-2);

    rejects.refusesAtOnce(
        ErrorCode.QUARANTINE_CONFLICT, () -> table.write(options).overwrite(3), "returns");

    assertThat(rejects.ids()).containsExactly(-2, -1);
    assertThat(rejects.properties()).containsEntry("kind", "rejects");
  }

  @Test
  void tableThatOnlyHasTheQuarantinesNameIsLeftAlone() {
    ids(7).write().format("delta").save(table.quarantine().path());

    table
        .quarantine()
        .refusesAtOnce(
            ErrorCode.QUARANTINE_CONFLICT, () -> table.write(POSITIVE, "id > 0").overwrite(1));
    table.write().overwrite(1);
    table.write().reset();

    assertThat(table.quarantine().ids()).containsExactly(7);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "/", "/rejects", "/.."})
  void quarantineCannotOverlapItsTarget(String suffix) {
    table.refusesAtOnce(
        ErrorCode.QUARANTINE_CONFLICT,
        () -> table.write(POSITIVE, "id > 0", "quarantine.path", table.path() + suffix).append(1));
  }
}
