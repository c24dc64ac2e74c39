package io.sluice.merge.state;

import static io.sluice.merge.Merges.cdc;
import static io.sluice.merge.Merges.events;
import static io.sluice.merge.Merges.expireLog;
import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;

import io.delta.tables.DeltaTable;
import io.sluice.error.ErrorCode;
import io.sluice.testing.Rival;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A RESTORE or CLONE that has left the log stops a merge, and other commits that have do not. */
@Tag("slow")
class StateAfterLogExpiryTest extends TableTest {
  private static final String LATE = "1 stale @1, 2 stale @1";

  /** The last merge deletes a key that the restored version lacks too. */
  @Test
  void aRestoreIsNoticedAfterItsFilesWereRewritten() throws IOException {
    cdc(table.write()).append(events("1 red @5, 2 @5"));
    cdc(table.write()).append(events("1 bad @9, 3 bad @9"));
    cdc(table.write()).append(events("3 @10"));
    table.sql("RESTORE $t TO VERSION AS OF 0");
    rewriteFiles(table);
    expireLog(table);

    assertRefusedUntilOverwritten(table);
  }

  @Test
  void aRestorePastAnOverwriteIsNoticed() throws IOException {
    cdc(table.write()).append(events("1 red @5, 2 @5"));
    table.write().overwrite(events("9 new @0").select("id", "colour"));
    table.sql("RESTORE $t TO VERSION AS OF 0");
    expireLog(table);

    assertRefusedUntilOverwritten(table);
  }

  @Test
  void aCloneIsNoticedAfterItsFilesWereRewritten() throws IOException {
    cdc(table.write()).append(events("1 red @5, 2 @5"));
    TestTable clone = TestTable.local(lake.resolve("clone"));
    clone.sql("CREATE TABLE $t SHALLOW CLONE delta.`%s`".formatted(table.path()));
    rewriteFiles(clone);
    expireLog(clone);

    assertRefusedUntilOverwritten(clone);
  }

  @ParameterizedTest
  @ValueSource(strings = {"1", "2"})
  void anIdleTableKeepsItsStateThroughUpkeep(String type) throws IOException {
    TestWrite write =
        cdc(
            table.write("delta.columnMapping.mode", "name", "delta.enableTypeWidening", "true"),
            "scd_type",
            type);
    write.append(events("1 red @5, 2 @5, 3 red @5"));
    write.append(
        values(
            "id, colour, size, box, seq, op",
            "(1, 'blue', 1.5F, map('a', array(named_struct('x', 1.50, 'y', X'01'))), 6, 'U')"));
    table.sql("DELETE FROM $t WHERE id = 3");
    table.sql("OPTIMIZE $t");
    table.sql("ALTER TABLE $t RENAME COLUMN size TO area");
    table.sql("ALTER TABLE $t ALTER COLUMN area TYPE DOUBLE");
    table.sql("ALTER TABLE $t ADD COLUMN note STRING");
    expireLog(table);

    write.append(events(LATE));

    assertThat(table.rows("id", "colour"))
        .containsExactlyElementsOf(
            type.equals("1")
                ? List.of("1 blue")
                : List.of("1 blue", "1 red", "1 stale", "2 stale"));
  }

  @Test
  void writersThatAreIdleNewOrClearedGoOn() throws IOException {
    cdc(table.writer("east")).append(events("1 red @5, 2 @5"));
    cdc(table.writer("west")).append(events("1 pink @5, 2 @5"));
    cdc(table.writer("south")).append(events("2 @5"));
    table.writer("west").overwrite(events("9 new @0").select("id", "colour"));
    table.writer("south").reset();
    table.sql("OPTIMIZE $t");
    expireLog(table);

    for (String writer : new String[] {"east", "west", "south", "north"}) {
      cdc(table.writer(writer)).append(events("2 late @1"));
    }

    assertThat(table.rows("_pipeline_writer", "id", "colour"))
        .containsExactly("east 1 red", "north 2 late", "south 2 late", "west 2 late", "west 9 new");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "2 red @5", "2 @6"})
  void anOutsideEditThatAMergeHasSeenStopsNoLaterOne(String between) throws IOException {
    cdc(table.write()).append(events("1 red @5, 2 red @5, 3 red @5"));
    table.sql("UPDATE $t SET colour = 'edited' WHERE id = 1");
    table.sql("DELETE FROM $t WHERE id = 3");
    cdc(table.write()).append(events(between));
    expireLog(table);

    cdc(table.write()).append(events("2 stale @1"));

    assertThat(table.rows())
        .isEqualTo(between.equals("2 @6") ? List.of("1 edited") : List.of("1 edited", "2 red"));
  }

  @Test
  void aMergeThatChangesNothingRenewsAnOldStateOnce() throws IOException {
    TestWrite write = cdc(table.write());
    write.append(events("1 red @5"));
    table.sql("ALTER TABLE $t SET TBLPROPERTIES ('team' = 'a')");
    write.append(events(""));
    assertThat(table.commits()).isEqualTo(2);
    for (String name : table.entries()) {
      if (name.matches("_sluice_cdc/state/\\d+\\.json")) {
        Path file = table.folder().resolve(name);
        Files.writeString(
            file, Files.readString(file).replaceAll("\"millis\":\\d+", "\"millis\":1"));
        Files.deleteIfExists(file.resolveSibling("." + file.getFileName() + ".crc"));
      }
    }

    write.append(events(""));
    write.append(events(""));

    assertThat(table.commits()).isEqualTo(3);
  }

  @Test
  void mergesMayDifferInSupplyingAGeneratedColumn() throws IOException {
    DeltaTable.create(session())
        .location(table.path())
        .addColumn("id", "INT")
        .addColumn("colour", "STRING")
        .addColumn(
            DeltaTable.columnBuilder(session(), "loud")
                .dataType("STRING")
                .generatedAlwaysAs("upper(colour)")
                .build())
        .execute();
    TestWrite write = cdc(table.write());
    write.append(events("1 red @5, 2 @5").selectExpr("*", "upper(colour) AS loud"));
    expireLog(table);
    write.append(events(LATE));
    expireLog(table);

    write.append(events(LATE).selectExpr("*", "upper(colour) AS loud"));

    assertThat(table.rows()).containsExactly("1 red RED");
  }

  @Test
  void aFirstMergeLetsAPlainAppendCommit() {
    table.write().append(values("id, colour", "(1, 'red')"));

    Rival.during(
        () ->
            Rival.in(values("id, colour", "(2, 'blue')"))
                .write()
                .format("delta")
                .mode("append")
                .save(table.path()),
        () -> cdc(table.write()).append(events("1 pink @5")));

    assertThat(table.rows()).containsExactly("1 pink", "2 blue");
  }

  private static void rewriteFiles(TestTable table) {
    table.sql("UPDATE $t SET colour = lower(colour)");
  }

  private static void assertRefusedUntilOverwritten(TestTable table) {
    table.refuses(
        ErrorCode.MERGE_STATE_CONFLICT,
        () -> cdc(table.write()).append(events(LATE)),
        "its log no longer says",
        "its own rows");
    table.write().overwrite(table.read());
    cdc(table.write()).append(events("3 blue @1"));
    assertThat(table.rows()).containsExactly("1 red", "3 blue");
  }
}
