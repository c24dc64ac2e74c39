package io.sluice.format.delta.logstore;

import static io.sluice.testing.TestSpark.ids;
import static io.sluice.testing.TestSpark.withSetting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assumptions.assumeThat;

import io.delta.kernel.utils.FileStatus;
import io.sluice.error.ErrorCode;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What keeps a write quick in a table with a long history must never hide a change. */
@Tag("slow")
class LongLogTest extends TableTest {
  @Test
  void aRivalsCommitIsSeen() {
    table.write().txn("feed", 1).append(1);
    table.write().txn("feed", 2).append(2);
    ids(3)
        .write()
        .format("delta")
        .mode("append")
        .option("txnAppId", "feed")
        .option("txnVersion", 3)
        .save(table.path());

    assertThat(table.write().txn("feed", 3).append(3).rowsWritten()).isZero();
    assertThat(table.ids()).containsExactly(1, 2, 3);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void soIsAnotherTableInItsPlace(int commits) throws IOException {
    table.write().txn("feed", 1).append(1);
    table.write().txn("feed", 2).append(2);
    TestTable other = TestTable.local(lake.resolve("other"));
    IntStream.range(0, commits).forEach(commit -> other.write().overwrite(7));
    FileUtils.deleteDirectory(table.folder().toFile());
    Files.move(other.folder(), table.folder());

    table.write().txn("feed", 2).append(2);
    assertThat(table.ids()).containsExactly(2, 7);
  }

  @Test
  void aGapInTheLogIsNotFilled() throws IOException {
    IntStream.range(0, 3).forEach(id -> table.write().append(id));
    Files.delete(logFile(1, "json"));

    table.refuses(ErrorCode.STORAGE_FAILED, () -> table.write().append(4));
  }

  @Test
  void aCheckpointInPartsIsFoundOnceTheCommitsBeforeItHaveExpired() throws IOException {
    IntStream.range(0, 3).forEach(id -> table.write().append(id));
    withSetting(
        "spark.databricks.delta.checkpoint.partSize",
        "2",
        () ->
            org.apache.spark.sql.delta.DeltaLog.forTable(TestSpark.session(), table.path())
                .checkpoint());
    Files.delete(logFile(0, "json"));
    Files.delete(logFile(1, "json"));

    assertThat(table.write().overwrite(9).committer()).isEqualTo("kernel");
    assertThat(table.ids()).containsExactly(9);
  }

  @Test
  void filesThatAreLookedUpAreThoseThatAListingGives() throws IOException {
    Files.createDirectories(table.folder().resolve("_delta_log"));
    for (int version = 0; version < 13; version++) {
      Files.writeString(logFile(version, "json"), "x".repeat(version));
      Files.createFile(logFile(version, version == 10 ? "checkpoint.parquet" : "crc"));
    }
    List<FileStatus> listed = listFrom(10);

    assertThat(listed).hasSize(6);
    assumeThat(Files.getFileStore(lake).type()).isIn(LocalLogListing.OWN_DISKS);
    // Only a listing would find it.
    Files.createFile(logFile(11, "unknown"));
    assertThat(listFrom(10)).isEqualTo(listed);
    Files.createFile(logFile(13, "json"));
    assertThat(listFrom(10)).hasSize(8);
  }

  @Test
  void aLargeCheckpointIsNotRepeatedForAFewSmallCommits() {
    table.write().append(0);
    addTombstones(1);
    IntStream.rangeClosed(2, 20).forEach(id -> table.write().append(id));
    assertThat(logFile(10, "checkpoint.parquet")).exists();
    assertThat(logFile(20, "checkpoint.parquet")).doesNotExist();

    addTombstones(21);
    IntStream.rangeClosed(22, 30).forEach(id -> table.write().append(id));
    assertThat(logFile(30, "checkpoint.parquet")).exists();

    table.write("metadata.properties.delta.checkpointInterval", "2").append(31);
    table.write().append(32);
    assertThat(logFile(32, "checkpoint.parquet")).exists();
    assertThat(table.ids()).hasSize(31);
  }

  @Test
  void expiredCommitsTakeTheirChecksumsWithThem() throws IOException {
    TestWrite write = table.write("metadata.properties.delta.checkpointInterval", "2");
    IntStream.range(0, 4).forEach(id -> write.append(id));
    assertThat(logFile(0, "crc")).exists();
    for (String name : table.entries()) {
      Files.setLastModifiedTime(table.folder().resolve(name), FileTime.fromMillis(0));
    }

    write.append(4);

    assertThat(table.entries()).noneMatch(name -> name.matches("_delta_log/\\.?0+[01]\\..*"));
    assertThat(logFile(2, "crc")).exists();
    assertThat(table.ids()).containsExactly(0, 1, 2, 3, 4);
  }

  /** A commit that makes a checkpoint large, and needs no data files. */
  private void addTombstones(int version) {
    Random random = new Random(version);
    byte[] name = new byte[1000];
    StringBuilder actions = new StringBuilder();
    for (int file = 0; file < 1000; file++) {
      random.nextBytes(name);
      actions.append(
          "{\"remove\":{\"path\":\"%s\",\"deletionTimestamp\":%d,\"dataChange\":true,\"size\":0}}%n"
              .formatted(HexFormat.of().formatHex(name), System.currentTimeMillis()));
    }
    assertThatCode(() -> Files.writeString(logFile(version, "json"), actions))
        .doesNotThrowAnyException();
  }

  private List<FileStatus> listFrom(int version) {
    List<FileStatus> files = new ArrayList<>();
    LocalLogListing.from(new org.apache.hadoop.fs.Path(logFile(version, "").toUri()))
        .orElseThrow()
        .forEachRemaining(files::add);
    return files;
  }

  private Path logFile(int version, String extension) {
    return table.folder().resolve("_delta_log/%020d.%s".formatted(version, extension));
  }
}
