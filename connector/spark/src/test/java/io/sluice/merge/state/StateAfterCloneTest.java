package io.sluice.merge.state;

import static io.sluice.merge.Merges.cdc;
import static io.sluice.merge.Merges.events;
import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.delta.DeltaLog;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A clone or a copy of a table judges late events as its source did, or refuses to merge. */
@Tag("slow")
class StateAfterCloneTest extends TableTest {
  private static final String LATE = "1 stale @1, 2 stale @1";

  private TestTable clone;

  @BeforeEach
  void nameClone() {
    clone = TestTable.local(lake.resolve("clone"));
  }

  @Test
  void aCloneTakesTheStateOfTheClonedVersionAndThenHasItsOwn() throws IOException {
    cdc(table.write()).append(events("1 red @5, 2 @5"));
    cloneInto(clone, table);
    cdc(table.write()).append(events("3 @9"));

    cdc(clone.write()).append(events(LATE));
    assertThat(clone.rows()).containsExactly("1 red");

    FileUtils.deleteDirectory(table.folder().resolve("_sluice_cdc").toFile());
    cdc(clone.write()).append(events(LATE + ", 3 blue @1"));
    assertThat(clone.rows()).containsExactly("1 red", "3 blue");
  }

  @Test
  void aCloneOverATableReplacesItsStateUntilARestore() {
    cdc(table.write()).append(events("1 red @5, 2 @5"));
    cdc(clone.write()).append(events("3 @9"));
    cloneInto(clone, table);

    cdc(clone.write()).append(events(LATE + ", 3 blue @1"));
    assertThat(clone.rows()).containsExactly("1 red", "3 blue");

    clone.sql("RESTORE $t TO VERSION AS OF 0");
    cdc(clone.write()).append(events("2 blue @1, 3 stale @1"));
    assertThat(clone.rows()).containsExactly("2 blue");
  }

  @Test
  void eachWriterOfACloneOfACloneKeepsItsStateUnlessItOverwrote() {
    cdc(table.writer("east")).append(events("1 red @5, 2 @5"));
    cdc(table.writer("west")).append(events("1 red @5, 2 @5"));
    TestTable between = TestTable.local(lake.resolve("between"));
    cloneInto(between, table);
    cloneInto(clone, between);
    clone.writer("west").overwrite(events("9 old @0").select("id", "colour"));

    cdc(clone.writer("east")).append(events(LATE));
    cdc(clone.writer("west")).append(events("2 blue @1"));

    assertThat(clone.rows("_pipeline_writer", "id", "colour"))
        .containsExactly("east 1 red", "west 2 blue", "west 9 old");
  }

  @Test
  void anOverwriteOfSomePartitionsKeepsTheClonesState() {
    cdc(table.write()).partitionBy("id").append(events("1 red @5, 2 @5"));
    cloneInto(clone, table);
    clone
        .write("partitionOverwriteMode", "dynamic")
        .overwrite(events("9 new @0").select("id", "colour"));

    cdc(clone.write()).append(events(LATE));

    assertThat(clone.rows()).containsExactly("1 red", "9 new");
  }

  @ParameterizedTest
  @ValueSource(strings = {"reset", "full"})
  void clearingACloneWithoutRowsForgetsItsTombstones(String refresh) {
    cdc(table.write()).append(events("2 @5"));
    cloneInto(clone, table);
    cdc(clone.write("refresh", refresh, "reset_mode", "truncate")).append(events(""));

    cdc(clone.write()).append(events("2 blue @1"));

    assertThat(clone.rows()).containsExactly("2 blue");
  }

  @Test
  void aSourceIsFoundByItsNameAndRefusedOnceThatIsGone() {
    cdc(table.write()).append(events("1 red @5, 2 @5"));
    TestTable orphan = TestTable.local(lake.resolve("orphan"));
    session().sql("CREATE TABLE cloned_cdc USING delta LOCATION '%s'".formatted(table.path()));
    try {
      clone.sql("CREATE TABLE $t SHALLOW CLONE cloned_cdc");
      orphan.sql("CREATE TABLE $t SHALLOW CLONE cloned_cdc");
      cdc(clone.write()).append(events(LATE));
    } finally {
      session().sql("DROP TABLE cloned_cdc");
    }

    assertThat(clone.rows()).containsExactly("1 red");
    assertRefusedUntilOverwritten(orphan, "cloned_cdc");
  }

  @Test
  void aCloneWhoseSourceHasLostTheStateIsRefused() throws IOException {
    cdc(table.write()).append(events("1 red @5, 2 @5"));
    cloneInto(clone, table);
    FileUtils.deleteDirectory(table.folder().resolve("_sluice_cdc").toFile());

    assertRefusedUntilOverwritten(clone, "a clone of");
  }

  @Test
  void aCloneWhoseFirstCommitHasExpiredIsRefused() throws IOException {
    cdc(table.write()).append(events("1 red @5, 2 @5"));
    cloneInto(clone, table);
    clone.sql("ALTER TABLE $t SET TBLPROPERTIES ('delta.checkpointInterval' = '1')");
    for (String name : clone.entries()) {
      if (name.startsWith("_delta_log/00000000000000000000.")) {
        Files.delete(clone.folder().resolve(name));
      }
    }
    DeltaLog.clearCache();

    assertRefusedUntilOverwritten(clone, "a clone of");
  }

  @Test
  void aCloneOfAnExpiredVersionIsAdoptedIfItsSourceNeverHadState() throws IOException {
    table.write("delta.checkpointInterval", "1").append(events("1 red @5").select("id", "colour"));
    cloneInto(clone, table);
    table.write().append(events("2 red @5").select("id", "colour"));
    for (String name : table.entries()) {
      if (name.startsWith("_delta_log/00000000000000000000.")) {
        Files.delete(table.folder().resolve(name));
      }
    }
    DeltaLog.clearCache();

    cdc(clone.write()).append(events("1 blue @1"));

    assertThat(clone.rows()).containsExactly("1 blue");
  }

  @Test
  void aCloneOfATableWithoutStateIsAdopted() {
    table.write().append(events("1 red @5").select("id", "colour"));
    cloneInto(clone, table);

    cdc(clone.write()).append(events("1 blue @1"));

    assertThat(clone.rows()).containsExactly("1 blue");
  }

  @Test
  @Tag("quick")
  void aCopyOfTheFolderNeedsTheState() throws IOException {
    cdc(table.write()).append(events("1 red @5, 2 @5"));
    TestTable partial = TestTable.local(lake.resolve("partial"));
    FileUtils.copyDirectory(table.folder().toFile(), clone.folder().toFile());
    FileUtils.copyDirectory(
        table.folder().toFile(),
        partial.folder().toFile(),
        file -> !file.getName().equals("_sluice_cdc"));

    cdc(clone.write()).append(events(LATE));

    assertThat(clone.rows()).containsExactly("1 red");
    assertRefusedUntilOverwritten(partial, "_sluice_cdc");
  }

  private static void assertRefusedUntilOverwritten(TestTable copy, String mention) {
    copy.refuses(
        ErrorCode.MERGE_STATE_CONFLICT,
        () -> cdc(copy.write()).append(events(LATE)),
        mention,
        "its own rows");
    copy.write().overwrite(copy.read());
    cdc(copy.write()).append(events("2 blue @1"));
    assertThat(copy.rows()).containsExactly("1 red", "2 blue");
  }

  private static void cloneInto(TestTable target, TestTable source) {
    target.sql("CREATE OR REPLACE TABLE $t SHALLOW CLONE delta.`%s`".formatted(source.path()));
  }
}
