package io.sluice.merge.state;

import static io.sluice.merge.Merges.cdc;
import static io.sluice.merge.Merges.events;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.ErrorCode;
import io.sluice.testing.TableTest;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.delta.DeltaLog;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** RESTORE brings back the state of the restored version, or the next merge is refused. */
@Tag("slow")
class StateAfterRestoreTest extends TableTest {
  private static final String LATE = "1 stale @1, 2 stale @1";

  @BeforeEach
  void mergeARowAndATombstone() {
    cdc(table.write()).append(events("1 red @5, 2 @5"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"overwrite", "reset", "full"})
  void aRestoreUndoesTheClearingOfTheState(String how) {
    switch (how) {
      case "overwrite" -> overwrite();
      case "reset" -> table.write("reset_mode", "truncate").reset();
      default -> cdc(table.write("refresh", "full")).append(events("3 @9"));
    }
    table.sql("RESTORE $t TO VERSION AS OF 0");

    cdc(table.write()).append(events(LATE + ", 3 blue @1"));

    assertThat(table.rows()).containsExactly("1 red", "3 blue");
  }

  @Test
  void aRestoreIsFoundBehindManyCommits() {
    overwrite();
    table.sql("RESTORE $t TO VERSION AS OF 0");
    for (int version = 0; version < 40; version++) {
      table.write().txn("idle", version).append(events("").select("id", "colour"));
    }

    cdc(table.write()).append(events(LATE));

    assertThat(table.commits()).isGreaterThan(40);
    assertThat(table.rows()).containsExactly("1 red");
  }

  @Test
  void anOverwriteClearsARestoredState() {
    overwrite();
    table.sql("RESTORE $t TO VERSION AS OF 0");
    overwrite();

    cdc(table.write()).append(events("2 blue @1"));

    assertThat(table.rows()).containsExactly("2 blue", "9 new");
  }

  @Test
  void aRestoredVersionWhoseStateIsGoneIsRefused() throws IOException {
    List<String> first = table.entries();
    cdc(table.write("refresh", "full")).append(events("3 @9"));
    for (String name : first) {
      if (name.matches("_sluice_cdc/state/\\d+")) {
        FileUtils.deleteDirectory(table.folder().resolve(name).toFile());
      }
    }
    table.sql("RESTORE $t TO VERSION AS OF 0");

    assertRefusedUntilOverwritten();
  }

  @Test
  void aRestoredVersionThatTheLogHasDroppedIsRefused() throws IOException {
    cdc(table.write("delta.checkpointInterval", "1")).append(events("3 @9"));
    table.sql("RESTORE $t TO VERSION AS OF 0");
    for (String name : table.entries()) {
      if (name.startsWith("_delta_log/00000000000000000000.")) {
        Files.delete(table.folder().resolve(name));
      }
    }
    DeltaLog.clearCache();

    assertRefusedUntilOverwritten();
  }

  private void overwrite() {
    table.write().overwrite(events("9 new @0").select("id", "colour"));
  }

  private void assertRefusedUntilOverwritten() {
    table.refuses(
        ErrorCode.MERGE_STATE_CONFLICT,
        () -> cdc(table.write()).append(events(LATE)),
        "restored to version 0",
        "its own rows");
    table.write().overwrite(table.read());
    cdc(table.write()).append(events("3 blue @1"));
    assertThat(table.rows()).containsExactly("1 red", "3 blue");
  }
}
