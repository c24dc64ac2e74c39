package io.sluice.stored;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import io.sluice.Sluice;
import io.sluice.maintenance.MaintenancePolicy;
import io.sluice.maintenance.MaintenanceResult;
import io.sluice.maintenance.TargetMaintenance;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.report.History;
import io.sluice.run.NodeOutcome;
import io.sluice.run.Pipeline;
import io.sluice.run.RunOptions;
import io.sluice.run.maintain.Maintenance;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import io.sluice.testing.ScriptedLogStore;
import io.sluice.testing.TestFiles;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Raises one version in the current archive, and tries all that would read or change that data. */
@Tag("slow")
class NewerFormatTest {
  private static final RunOptions RUN = RunOptions.defaults();
  private static final MaintenancePolicy POLICY =
      new MaintenancePolicy(
          Instant.now(),
          Optional.empty(),
          false,
          MaintenancePolicy.SAFE_AGE,
          Optional.empty(),
          1 << 20,
          false);

  private StoredLake lake;
  private PipelineSpec spec;

  @BeforeEach
  void unpack(@TempDir Path folder) throws IOException {
    lake = StoredLake.unpack(StoredLake.currentArchive(), folder);
    spec = lake.spec();
  }

  @Test
  void table() {
    TestTable orders = lake.orders();
    Dataset<Row> east = lake.east();
    raise(orders, StoredFormat.TABLE_PROPERTY, StoredFormat.TABLE);
    assertRefused(
        StoredFormat.TABLE,
        "shop/orders",
        () -> orders.writer("east").append(2),
        () -> orders.writer("east").reset(),
        () -> lake.session().read().format("pipeline").load(orders.path()),
        lake::followEast,
        () -> maintain(orders, Format.DELTA),
        sql("SELECT * FROM pipeline.shop.orders"),
        sql("ALTER TABLE pipeline.shop.orders RENAME TO shop.other"),
        sql("DROP TABLE pipeline.shop.orders"),
        sql("DROP NAMESPACE pipeline.shop CASCADE"));

    // A stream that was planned earlier finds the version in the log.
    assertThatThrownBy(() -> lake.copy().write(east)).hasMessageContaining("[FORMAT_NEWER]");
  }

  @Test
  void tableThatIsUpgradedDuringAWrite() {
    TestTable table = TestTable.remote(lake.folder().resolve("copy"));
    ScriptedLogStore.beforeNextCommit(
        table, () -> raise(lake.table("copy"), StoredFormat.TABLE_PROPERTY, StoredFormat.TABLE));
    List<String> files = table.dataFiles();

    assertThatThrownBy(() -> table.write().overwrite(2)).hasMessageStartingWith("[FORMAT_NEWER]");

    assertThat(table.dataFiles()).isEqualTo(files);
  }

  @Test
  void cdcState() throws IOException {
    TestTable customers = lake.table("customers");
    raise("customers/_sluice_cdc/.*json", StoredFormat.CDC_STATE);
    assertRefused(
        StoredFormat.CDC_STATE,
        "_sluice_cdc/state",
        () -> lake.merge("(3, 1, 'new')"),
        () -> lake.merge("(3, 1, 'new')", "refresh", "full"),
        () -> customers.write().overwrite(1),
        () -> customers.write().reset(),
        () -> maintain(customers, Format.DELTA),
        sql("DROP TABLE pipeline.shop.customers"));
  }

  @Test
  void provenance() throws IOException {
    raise(".*/(_sluice_provenance/.*/\\d+|sluice-provenance)", StoredFormat.PROVENANCE);
    Files.delete(only(".*/_journal/.*").get(0));
    assertRefused(
        StoredFormat.PROVENANCE,
        "provenance",
        () -> lake.pipeline().reset(RUN),
        () -> lake.pipeline().run(RUN.fullRefresh()),
        () -> {
          throw ((NodeOutcome.Failed) lake.pipeline().run(RUN.select("events")).nodes().get(0))
              .error();
        });
  }

  @Test
  void folderJournal() throws IOException {
    TestTable export = lake.table("export");
    raise("export/_sluice/\\d+", StoredFormat.FOLDER_JOURNAL);
    assertRefused(
        StoredFormat.FOLDER_JOURNAL,
        "export/_sluice",
        () -> lake.export().overwrite(2),
        () -> lake.export().reset(),
        () -> lake.session().read().format("pipeline").option("format", "json").load(export.path()),
        () -> maintain(export, Format.JSON));
  }

  @Test
  void checkpoint() throws IOException {
    raise(".*/sluice-sinks", StoredFormat.CHECKPOINT);
    assertCheckpointsRefused(StoredFormat.CHECKPOINT, "sluice-sinks");
  }

  @Test
  void sourceState() throws IOException {
    raise(".*/sources/.*json", StoredFormat.SOURCE_STATE);
    assertCheckpointsRefused(StoredFormat.SOURCE_STATE, "/sources/");
  }

  @Test
  void catalogEntries() throws IOException {
    raise(".*/_sluice_view", StoredFormat.CATALOG_ENTRY);
    assertRefused(
        StoredFormat.CATALOG_ENTRY,
        "_sluice_view",
        sql("SELECT * FROM pipeline.shop.large"),
        sql("DROP TABLE pipeline.shop.large"),
        () ->
            Sluice.sink(
                    lake.session(),
                    Map.of("table_name", "pipeline.shop.large", "table_type", "view"))
                .write(lake.session().sql("SELECT 1 AS id")));
    raise(".*/_sluice_location", StoredFormat.CATALOG_ENTRY);
    assertRefused(
        StoredFormat.CATALOG_ENTRY,
        "_sluice_location",
        sql("SELECT * FROM pipeline.shop.customers"),
        sql("DROP TABLE pipeline.shop.customers"));
    raise(".*/_sluice_namespace", StoredFormat.CATALOG_ENTRY);
    assertRefused(
        StoredFormat.CATALOG_ENTRY,
        "_sluice_namespace",
        sql("COMMENT ON NAMESPACE pipeline.shop IS 'other'"),
        sql("DROP NAMESPACE pipeline.shop CASCADE"));
  }

  @Test
  void runState() throws IOException {
    raise(".*/system/state/.*json", StoredFormat.RUN_STATE);
    assertRootRefused(StoredFormat.RUN_STATE, "system/state");
    assertRefused(StoredFormat.RUN_STATE, "system/state", () -> lake.pipeline().plan(RUN));
  }

  @Test
  void inventory() throws IOException {
    raise(".*/system/state/.*tables", StoredFormat.INVENTORY);
    assertRootRefused(StoredFormat.INVENTORY, "system/state");
  }

  @Test
  void unfinishedWork() throws IOException {
    raise(".*/system/state/.*unfinished", StoredFormat.UNFINISHED_WORK);
    Pipeline batches = lake.batches("id > 0");
    assertRefused(
        StoredFormat.UNFINISHED_WORK, "system/state", batches::run, () -> batches.reset(RUN));
  }

  @Test
  void replay() throws IOException {
    raise(".*/replay.json", StoredFormat.REPLAY);
    assertRootRefused(StoredFormat.REPLAY, "replay.json");
  }

  @Test
  void eventLog() {
    raise(
        TestTable.local(spec.root().eventLog()),
        StoredFormat.EVENT_LOG_PROPERTY,
        StoredFormat.EVENT_LOG);
    assertRootRefused(StoredFormat.EVENT_LOG, "event_log");
    assertRefused(StoredFormat.EVENT_LOG, "event_log", () -> new History(lake.session(), spec));
  }

  @Test
  void eventJournal() throws IOException {
    raise(".*/_journal/.*jsonl", StoredFormat.EVENT_JOURNAL);
    assertRootRefused(StoredFormat.EVENT_JOURNAL, "_journal");
    assertRefused(StoredFormat.EVENT_JOURNAL, "_journal", () -> new History(lake.session(), spec));
  }

  private void assertCheckpointsRefused(StoredFormat format, String place) throws IOException {
    // Spares each refused run the adoption of the killed one's events.
    Files.delete(only(".*/_journal/.*").get(0));
    assertRefused(
        format,
        place,
        lake::followEast,
        () -> lake.copy().purge(),
        () -> lake.copy().purgeCheckpoint(),
        () -> new Maintenance(lake.session(), spec, RUN, POLICY).run(name -> {}),
        () -> lake.pipeline().reset(RUN),
        () -> {
          throw ((NodeOutcome.Failed) lake.pipeline().run(RUN.select("events")).nodes().get(0))
              .error();
        });
  }

  private void assertRootRefused(StoredFormat format, String place) {
    List<String> log = TestFiles.listing(spec.root().eventLog());
    Pipeline pipeline = lake.pipeline();
    assertRefused(
        format,
        place,
        pipeline::run,
        () -> pipeline.run(RUN.fullRefresh()),
        () -> pipeline.reset(RUN),
        () -> pipeline.replay(RUN),
        () -> new Maintenance(lake.session(), spec, RUN, POLICY).run(name -> {}));
    assertThat(TestFiles.listing(spec.root().eventLog())).isEqualTo(log);
  }

  private void assertRefused(StoredFormat format, String place, Runnable... attempts) {
    String versions =
        "version %d of the %s format, and this Sluice knows versions up to %d"
            .formatted(format.version() + 1, format.label(), format.version());
    assertSoftly(
        softly -> {
          for (int index = 0; index < attempts.length; index++) {
            List<String> before = contents();
            softly
                .assertThat(String.valueOf(catchThrowable(attempts[index]::run)))
                .as("attempt %d", index)
                .contains("[FORMAT_NEWER]", place, versions, "Upgrade");
            softly
                .assertThat(contents())
                .as("files after attempt %d", index)
                .hasSameElementsAs(before);
          }
        });
  }

  /** But for the event log, which records a run that a node's data made fail. */
  private List<String> contents() {
    return lake.files().stream()
        .filter(file -> !file.startsWith(spec.root().eventLog()))
        .filter(file -> !file.toString().endsWith(".lock"))
        .map(file -> file + " " + file.toFile().length() + " " + file.toFile().lastModified())
        .toList();
  }

  private Runnable sql(String statement) {
    return () -> lake.session().sql(statement).collectAsList();
  }

  private void maintain(TestTable table, Format format) {
    MaintenanceResult result =
        new TargetMaintenance(lake.session(), POLICY)
            .run(TargetSpec.at(table.path(), format, Map.of()), List.of(), id -> List.of());
    result.failures().forEach(StoredFormat::rethrowIfNewer);
  }

  private static void raise(TestTable table, String property, StoredFormat format) {
    table.sql(
        "ALTER TABLE $t SET TBLPROPERTIES ('%s' = '%d')".formatted(property, format.version() + 1));
  }

  private void raise(String files, StoredFormat format) throws IOException {
    String field = "{\"format\":%d,";
    for (Path file : only(files)) {
      String text = Files.readString(file);
      assertThat(text).startsWith(field.formatted(format.version()));
      Files.writeString(
          file,
          text.replace(
              field.formatted(format.version()),
              field.formatted(format.version() + 1) + "\"unheard_of\":true,"));
    }
  }

  private List<Path> only(String pattern) {
    List<Path> found =
        lake.files().stream()
            .filter(file -> lake.folder().relativize(file).toString().matches(pattern))
            .toList();
    assertThat(found).as(pattern).isNotEmpty();
    return found;
  }
}
