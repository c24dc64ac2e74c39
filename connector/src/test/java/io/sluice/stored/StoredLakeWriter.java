package io.sluice.stored;

import static io.sluice.testing.TestSpark.ids;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.run.NodeOutcome;
import io.sluice.run.RunListener;
import io.sluice.run.RunOptions;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.commons.io.FileUtils;

/** Fills a folder through the product, and packs it for later releases to open. */
record StoredLakeWriter(StoredLake lake) {
  private static final String PIPELINE =
      """
      name: p
      nodes:
        - name: events
          source:
            path: landing
            format: csv
            as_stream: true
            infer_schema: true
            reader_kwargs: {includeExistingFiles: false}
          expectations: [{name: below_%1$d, expr: id < %1$d, action: quarantine}]
          sinks: [{table_name: events}]
        - name: seed
          source: {data: {id: [7]}}
          sinks: [{table_name: seed, mode: append, once: true}]
      """;

  void write(Path archive) throws IOException {
    fillCatalog();
    lake.orders().writer("east").txn("job", 1).append(1, -1);
    lake.orders().writer("west").append(10);
    lake.followEast();
    lake.region("low", "id < 10").append(1);
    lake.region("high", "id >= 10").append(10);
    lake.export().txn("job", 1).append(ids(1));
    failOnce();
    runUntilKilled(archive);
  }

  /** Leaves a batch that has committed, and a reader that has not had its rows. */
  private void failOnce() throws IOException {
    assertThat(lake.batches("id > 1").run().succeeded()).isFalse();
    // Its error names this machine's folder, and the other project has an event log.
    FileUtils.deleteDirectory(lake.folder().resolve("batches/.sluice/system/event_log").toFile());
  }

  private void fillCatalog() {
    lake.merge("(1, 1, 'Ada'), (2, 5, NULL)");
    Stream.of(
            "CREATE NAMESPACE pipeline.shop COMMENT 'The shop'",
            "CREATE TABLE pipeline.shop.orders (id INT)"
                + " TBLPROPERTIES ('shared' = 'true', 'expect_or_quarantine.positive' = 'id > 0')",
            "CREATE TABLE pipeline.shop.customers LOCATION '%s'"
                .formatted(lake.table("customers").path()))
        .forEach(lake.session()::sql);
    lake.session()
        .sql("SELECT id FROM pipeline.shop.orders WHERE id >= 10")
        .write()
        .format("pipeline")
        .option("table_name", "pipeline.shop.large")
        .option("table_type", "view")
        .save();
  }

  /** Packs the folder in the middle of a replay, as a process that is killed there leaves it. */
  private void runUntilKilled(Path archive) throws IOException {
    lake.project().write("pipeline.yaml", PIPELINE.formatted(2));
    lake.land(0, "id\n0\n");
    assertThat(lake.pipeline().run().succeeded()).isTrue();
    lake.land(1, "id\n1\n2\n9\n");
    assertThat(lake.pipeline().run().succeeded()).isTrue();

    // The constraint stops the replay between its sink's commit and its quarantine's.
    TestTable rejects = TestTable.local(lake.project().table("events_quarantine"));
    rejects.sql("ALTER TABLE $t ADD CONSTRAINT stop CHECK (_failed_expectations[0] = 'below_2')");
    lake.project().write("pipeline.yaml", PIPELINE.formatted(5));
    RunListener killer =
        new RunListener() {
          @Override
          public void finished(NodeOutcome outcome) {
            rejects.sql("ALTER TABLE $t DROP CONSTRAINT stop");
            pack(archive);
          }
        };
    assertThat(lake.pipeline().replay(RunOptions.defaults().listener(killer)).succeeded())
        .isFalse();
    assertThat(archive).exists();
  }

  private void pack(Path archive) {
    Map<Path, byte[]> contents = new TreeMap<>();
    try {
      for (Path file : lake.files()) {
        // Hadoop's checksums are optional, and would not survive the change of paths.
        if (!file.getFileName().toString().matches("\\..*\\.crc")) {
          contents.put(file, withoutTraces(file));
        }
      }
      Files.createDirectories(archive.getParent());
      try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(archive))) {
        for (Map.Entry<Path, byte[]> file : contents.entrySet()) {
          ZipEntry entry = new ZipEntry(lake.folder().relativize(file.getKey()).toString());
          zip.putNextEntry(entry.setLastModifiedTime(Files.getLastModifiedTime(file.getKey())));
          zip.write(file.getValue());
        }
      }
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** The only change to what the product wrote: this machine's folder and user are renamed. */
  private byte[] withoutTraces(Path file) throws IOException {
    String here = lake.folder().getFileName().toString();
    if (file.toString().endsWith(".parquet")) {
      assertThat(lake.session().read().parquet(file.toString()).toJSON().collectAsList())
          .noneMatch(row -> row.contains(here));
      return Files.readAllBytes(file);
    }
    String text =
        Files.readString(file)
            .replace(lake.folder().toString(), StoredLake.ORIGIN)
            .replaceAll("\"owner\":\"[^\"]*\"", "\"owner\":\"owner\"");
    assertThat(text).doesNotContain(here);
    return text.getBytes(UTF_8);
  }
}
