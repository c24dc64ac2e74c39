package io.sluice.merge.state;

import static io.sluice.merge.Merges.cdc;
import static io.sluice.merge.Merges.events;
import static io.sluice.merge.Merges.expireLog;
import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static io.sluice.testing.TestTable.text;
import static java.util.stream.Collectors.joining;
import static java.util.stream.IntStream.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.delta.exceptions.MetadataChangedException;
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
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.StreamingQuery;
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
  void aRestoreIsNoticedThoughTheLastKeyWasToggledBack() throws IOException {
    cdc(table.write())
        .append(events(range(1, 41).mapToObj(id -> id + " red @5").collect(joining(", "))));
    cdc(table.write()).append(events("40 @6, 1 blue @6"));
    cdc(table.write()).append(events("1 red @7"));
    table.sql("RESTORE $t TO VERSION AS OF 0");
    expireLog(table);

    assertRefused(table);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "(1, 2, 'b', 'a', struct(1, 2)), (2, 1, 'a', 'b', struct(1, 2))",
        "(1, 2, 'a', 'b', struct(2, 1)), (2, 1, 'b', 'a', struct(1, 2))"
      })
  void aRestoreIsNoticedThoughValuesOnlyChangedPlaces(String rows) throws IOException {
    TestWrite write = cdc(table.write(), "primary_keys", "id, other");
    String columns = "id, other, home, away, score";
    write.append(
        values(columns, "(1, 2, 'a', 'b', struct(1, 2)), (2, 1, 'b', 'a', struct(1, 2))")
            .selectExpr("*", "5 AS seq", "'U' AS op"));
    Dataset<Row> later = values(columns, rows).selectExpr("*", "6 AS seq", "'U' AS op");
    write.append(later);
    table.sql("RESTORE $t TO VERSION AS OF 0");
    expireLog(table);

    table.refuses(
        ErrorCode.MERGE_STATE_CONFLICT, () -> write.append(later), "its log no longer says");
  }

  /** The first merge does not open the other partition. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void rowsThatNoMergeHasReadStopItUnlessOneWithoutEventsDid(boolean renews) throws IOException {
    table.write().partitionBy("id").append(values("id, colour", "(1, 'red'), (2, 'red')"));
    cdc(table.write()).append(events("2 @5"));
    if (renews) {
      cdc(table.write()).append(events(""));
      table.sql("ALTER TABLE $t ADD COLUMN note STRING");
      cdc(table.write()).append(events("3 blue @5"));
    }
    expireLog(table);

    if (renews) {
      cdc(table.write()).append(events("2 stale @1"));
      assertThat(table.rows("id", "colour")).containsExactly("1 red", "3 blue");
    } else {
      assertRefusedUntilOverwritten(table);
    }
  }

  /** The table is there before its first merge, which changes nothing else of its definition. */
  @Test
  void aRestorePastAnOverwriteIsNoticed() throws IOException {
    table.write().append(values("id, colour", "(1, 'pink')"));
    cdc(table.write()).append(events("1 red @5, 2 @5"));
    table.write().overwrite(events("9 new @0").select("id", "colour"));
    table.sql("RESTORE $t TO VERSION AS OF 1");
    expireLog(table);

    assertRefusedUntilOverwritten(table);
  }

  @Test
  void aCloneIsNoticedAfterItsFilesWereRewritten() throws IOException {
    table.write().append(values("id, colour", "(1, 'pink')"));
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
    table.sql("DELETE FROM $t WHERE id = 3");
    write.append(
        values(
            "id, colour, size, box, seq, op",
            "(1, 'blue', 1.5F, map('a', array(named_struct('x', 1.50, 'y', X'01'))), 6, 'U')"));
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
  void anOutsideEditThatNoMergeHasSeenCannotBeToldFromARestore() throws IOException {
    cdc(table.write()).append(events("1 red @5, 2 @5, 3 red @5"));
    table.sql("DELETE FROM $t WHERE id = 3");
    expireLog(table);

    assertRefusedUntilOverwritten(table);
  }

  /** The first merge does not open the other partition, so its digest is unknown unless renewed. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theUsersWordKeepsTheTombstonesAcrossOneGap(boolean knowsDigest) throws IOException {
    table.write().partitionBy("id").append(values("id, colour", "(1, 'red'), (2, 'red')"));
    cdc(table.write()).append(events(knowsDigest ? "1 red @5, 2 @5" : "2 @5"));
    table.sql("UPDATE $t SET colour = 'edited'");
    expireLog(table);
    TestWrite vouching = cdc(table.write(), "no_restore_after", "1");

    table.refuses(
        ErrorCode.MERGE_STATE_CONFLICT,
        () -> cdc(table.write(), "no_restore_after", "99").append(events("2 stale @1")),
        "merge_cdc_options.no_restore_after=1.");
    vouching.append(events("2 stale @1"));
    expireLog(table);
    cdc(table.write()).append(events("2 stale @2"));
    assertThat(table.rows()).containsExactly("1 edited");

    table.sql("UPDATE $t SET colour = 'again'");
    expireLog(table);
    table.refuses(
        ErrorCode.MERGE_STATE_CONFLICT,
        () -> vouching.append(events("2 stale @1")),
        "its rows have changed");
  }

  /** A sum that a merge gets wrong would stop the next one. */
  @ParameterizedTest
  @ValueSource(strings = {"1", "2"})
  void mergesKeepTheDigestOfValuesAsTheTableStoresThem(String type) throws IOException {
    TestWrite write = cdc(table.write(), "scd_type", type).partitionBy("colour");
    String[] more = {
      "*",
      "seq / 3 AS third",
      "CAST(seq * 2.5 AS DECIMAL(30, 4)) AS price",
      "now() AS seen",
      "to_variant_object(map('a', seq)) AS extra",
      "array(seq, NULL) AS list"
    };
    write.append(events("1 red @5, 2 red @5, 3 null @5, 4  @5"));
    write.append(events("1 blue @7, 2 @7, 5  @7").selectExpr(more));
    write.append(events("1 pink @6, 3 red @8, 4 @8").selectExpr(more));
    table.sql("OPTIMIZE $t");
    List<String> rows = table.rows();
    expireLog(table);

    write.append(events(""));

    assertThat(table.rows()).isEqualTo(rows);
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
  void onlyTheFirstMergeFailsAPlainAppend() {
    table.write().append(values("id, colour", "(1, 'red')"));
    Runnable append =
        () ->
            Rival.in(values("id, colour", "(2, 'blue')"))
                .write()
                .format("delta")
                .mode("append")
                .save(table.path());

    assertThatThrownBy(
            () -> Rival.during(append, () -> cdc(table.write()).append(events("1 pink @5"))))
        .isInstanceOf(MetadataChangedException.class);
    assertThat(table.rows()).containsExactly("1 pink");
    Rival.during(append, () -> cdc(table.write()).append(events("1 green @6")));

    assertThat(table.rows()).containsExactly("1 green", "2 blue");
  }

  /** With a constraint, each commit is delta-spark's. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFirstMergeFailsNoWriterOrStreamOfSluice(boolean hasConstraint) throws Exception {
    table.writer("east").append(values("id, colour", "(1, 'red')"));
    if (hasConstraint) {
      table.sql("ALTER TABLE $t ADD CONSTRAINT positive CHECK (id > 0)");
    }
    StreamingQuery stream =
        session()
            .readStream()
            .format("pipeline")
            .option("shared.writer_id", "east")
            .load(table.path())
            .writeStream()
            .format("memory")
            .queryName("beside_first_merges")
            .start();
    try {
      stream.processAllAvailable();
      Rival.during(
          () -> table.writer("east").append(Rival.in(values("id, colour", "(2, 'red')"))),
          () -> cdc(table.writer("west")).append(events("3 blue @5")));
      Rival.during(
          () -> cdc(table.writer("west")).append(Rival.in(events("3 pink @6"))),
          () -> cdc(table.writer("south")).append(events("4 green @5")));
      stream.processAllAvailable();
    } finally {
      stream.stop();
    }

    assertThat(text(session().table("beside_first_merges"))).containsExactly("1 red", "2 red");
    assertThat(table.rows())
        .containsExactly("east 1 red", "east 2 red", "south 4 green", "west 3 pink");
  }

  private static void rewriteFiles(TestTable table) {
    table.sql("UPDATE $t SET colour = lower(colour)");
  }

  private static void assertRefused(TestTable table) {
    table.refuses(
        ErrorCode.MERGE_STATE_CONFLICT,
        () -> cdc(table.write()).append(events(LATE)),
        "its log no longer says",
        "its own rows");
  }

  private static void assertRefusedUntilOverwritten(TestTable table) {
    assertRefused(table);
    table.write().overwrite(table.read());
    cdc(table.write()).append(events("3 blue @1"));
    assertThat(table.rows()).containsExactly("1 red", "3 blue");
  }
}
