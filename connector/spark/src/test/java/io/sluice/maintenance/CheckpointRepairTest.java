package io.sluice.maintenance;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;

import io.delta.kernel.Table;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.delta.DeltaLog;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Checkpoints meet Delta's protocol, also where Kernel's own writer made the one before. */
@Tag("slow")
class CheckpointRepairTest extends MaintenanceTest {
  @Override
  protected TestTable tableAt(Path folder) {
    return TestTable.local(folder);
  }

  @Test
  @Tag("quick")
  void deltasVacuumKeepsAFileThatWasRemovedWithinTheRetention() throws IOException {
    table.write().append(rows(1));
    Files.setLastModifiedTime(
        table.folder().resolve(table.dataFiles().get(0)),
        FileTime.from(Instant.now().minus(Duration.ofDays(8))));
    table.write().overwrite(rows(2));
    appendUpTo(21);

    DeltaLog.clearCache();
    table.sql("VACUUM $t");

    assertThat(TestTable.text(table.sql("SELECT id FROM $t VERSION AS OF 0"))).containsExactly("1");
    assertThat(Files.readString(table.folder().resolve("_delta_log/_last_checkpoint")))
        .contains("\"version\":20", "\"size\":" + checkpoint(20).count());
  }

  @Test
  void aRestoredFileIsNotAlsoATombstone() throws IOException {
    String restored = restoreFirstVersion();
    appendUpTo(11);

    DeltaLog.clearCache();
    assertThat(table.ids()).contains(1).doesNotContain(2);
    assertThat(tombstones(10)).hasSize(1).doesNotContain(restored);
  }

  @Test
  void anExpiredTombstoneIsLeftOut() {
    table.write("delta.deletedFileRetentionDuration", "interval 0 seconds").append(rows(1));
    table.write().overwrite(rows(2));
    appendUpTo(10);

    assertThat(tombstones(10)).isEmpty();
  }

  @Test
  void aClusteredFileStaysClustered() {
    table.write().clusterBy("id").append(rows(1));
    table.write().append(rows(2));
    table.sql("OPTIMIZE $t");
    appendUpTo(20);

    assertThat(checkpoint(20).where("add.clusteringProvider = 'liquid'").count()).isOne();
    assertThat(checkpoint(20).where("domainMetadata.domain = 'delta.clustering'").count()).isOne();
  }

  @ParameterizedTest
  @ValueSource(strings = {"kernel", "delta-spark"})
  void theNextCheckpointBringsDroppedTombstonesBack(String committer) throws IOException {
    String removed = dropATombstone();
    appendUpTo(9);

    String[] options =
        committer.equals("kernel") ? new String[0] : new String[] {"metadata.comment", "new"};
    assertThat(table.write(options).append(rows(10)).committer()).isEqualTo(committer);

    assertThat(tombstones(10)).containsExactly(removed);
    DeltaLog.clearCache();
    assertThat(table.ids()).containsExactly(2, 3, 4, 5, 6, 7, 8, 9, 10, 102);
  }

  @Test
  void alsoThoseThatAnotherWriterDropsLater() throws IOException {
    table.write().append(rows(1));
    String removed = table.dataFiles().get(0);
    table.write().overwrite(rows(2));
    appendUpTo(11);
    checkpointWithKernel();
    assertThat(tombstones(11)).isEmpty();

    appendUpTo(20);

    assertThat(tombstones(20)).containsExactly(removed);
  }

  @Test
  void deltaSparkGoesOnWritingTheCheckpointsOfASoundTable() {
    table.write("delta.checkpointPolicy", "v2", "delta.checkpointInterval", "1").append(rows(1));
    table.write().overwrite(rows(2));
    table.write().append(rows(3));

    assertThat(table.entries())
        .anyMatch(name -> name.matches("_delta_log/0+2\\.checkpoint\\..+\\.json"))
        .noneMatch(name -> name.endsWith(".checkpoint.parquet"));
  }

  @Test
  void maintainBringsThemBackWithoutReplacingACheckpoint() throws IOException {
    String removed = dropATombstone();

    assertThat(maintainAsForetold(Instant.now()).notes()).anyMatch(note -> note.contains("repair"));

    assertThat(tombstones(3)).isEmpty();
    assertThat(tombstones(4)).containsExactly(removed);
    assertThat(maintain(table, Duration.ZERO).notes()).isEmpty();
    assertThat(table.ids()).containsExactly(2, 3, 102);
  }

  @ParameterizedTest
  @ValueSource(strings = {"7 days", "0 seconds"})
  void maintainShowsTheRowsThatACheckpointHid(String retention) throws IOException {
    String restored = restoreFirstVersion();
    checkpointWithKernel();
    assertThat(tombstones(2)).contains(restored);
    // By hand, since delta-spark would commit on what it reads from that checkpoint.
    String metadata =
        Files.readAllLines(logFile(0)).stream()
            .filter(line -> line.startsWith("{\"metaData"))
            .findFirst()
            .orElseThrow();
    Files.writeString(
        logFile(3),
        metadata.replace(
            "\"configuration\":{}",
            "\"configuration\":{\"delta.deletedFileRetentionDuration\":\"interval %s\"}"
                .formatted(retention)));

    maintain(table, Duration.ZERO);

    DeltaLog.clearCache();
    assertThat(table.ids()).containsExactly(1);
    assertThat(tombstones(3)).hasSize(retention.equals("7 days") ? 1 : 0).doesNotContain(restored);
  }

  @Test
  void maintainLeavesASoundCheckpointOfAnotherWriterAlone() {
    table.write().append(rows(1));
    table.write().overwrite(rows(2));
    DeltaLog.forTable(session(), table.path()).createCheckpointAtVersion(1);

    assertThat(maintain(table, Duration.ZERO).notes()).isEmpty();
    assertThat(table.commits()).isEqualTo(2);
  }

  /** Leaves versions 0 to 3, and gives the file whose tombstone the last checkpoint lacks. */
  private String dropATombstone() throws IOException {
    table.write().append(rows(1));
    String removed = table.dataFiles().get(0);
    table.write().overwrite(rows(102));
    checkpointWithKernel();
    appendUpTo(3);
    checkpointWithKernel();
    assertThat(tombstones(3)).isEmpty();
    return removed;
  }

  /** Leaves versions 0 to 2 and no checkpoint, and gives the file that came back. */
  private String restoreFirstVersion() throws IOException {
    table.write().append(rows(1));
    String restored = table.dataFiles().get(0);
    table.write().overwrite(rows(2));
    table.sql("RESTORE TABLE $t TO VERSION AS OF 0");
    for (String name : table.entries()) {
      if (name.contains("checkpoint")) {
        Files.delete(table.folder().resolve(name));
      }
    }
    DeltaLog.clearCache();
    return restored;
  }

  /** Each row is the number of its version. */
  private void appendUpTo(int version) {
    IntStream.rangeClosed((int) table.commits(), version)
        .forEach(id -> table.write().append(rows(id)));
  }

  private void checkpointWithKernel() throws IOException {
    Engine engine = DefaultEngine.create(new Configuration());
    Table.forPath(engine, table.path()).checkpoint(engine, table.commits() - 1);
  }

  private Path logFile(int version) {
    return table.folder().resolve("_delta_log/%020d.json".formatted(version));
  }

  private Dataset<Row> checkpoint(int version) {
    return session()
        .read()
        .parquet(table.path() + "/_delta_log/%020d.checkpoint.parquet".formatted(version));
  }

  private List<String> tombstones(int version) {
    return TestTable.text(checkpoint(version).where("remove IS NOT NULL").select("remove.path"));
  }
}
