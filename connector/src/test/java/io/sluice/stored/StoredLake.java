package io.sluice.stored;

import io.sluice.PipelineSink;
import io.sluice.Sluice;
import io.sluice.api.WriteResult;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.Pipeline;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A folder with every stored format in it, and the calls that both fill and continue it. */
record StoredLake(Path folder, SparkSession session) {
  /** One archive for each set of versions that there has been. None is ever changed. */
  static final Path ARCHIVES = Path.of("src", "test", "resources", "formats");

  /** Where an archive says that it was written. To its streams, it has moved since. */
  static final String ORIGIN = "/elsewhere";

  static StoredLake in(Path folder) {
    SparkSession session = TestSpark.session().newSession();
    session.conf().set("spark.sql.catalog.pipeline.warehouse", folder + "/warehouse");
    return new StoredLake(folder, session);
  }

  /** Named by the versions that this Sluice writes. */
  static Path currentArchive() {
    return ARCHIVES.resolve(
        Stream.of(StoredFormat.values())
            .map(format -> Integer.toString(format.version()))
            .collect(Collectors.joining("-", "", ".zip")));
  }

  static StoredLake unpack(Path archive, Path folder) throws IOException {
    try (ZipInputStream zip = new ZipInputStream(Files.newInputStream(archive))) {
      for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
        Path file = folder.resolve(entry.getName());
        Files.createDirectories(file.getParent());
        Files.copy(zip, file);
        Files.setLastModifiedTime(file, entry.getLastModifiedTime());
      }
    }
    // A LOCATION is absolute by its nature, so it alone does not follow a move.
    Path location = folder.resolve("warehouse/shop/customers/_sluice_location");
    Files.writeString(location, Files.readString(location).replace(ORIGIN, folder.toString()));
    return in(folder);
  }

  TestTable table(String path) {
    return TestTable.local(folder.resolve(path));
  }

  TestTable orders() {
    return table("warehouse/shop/orders");
  }

  TestWrite region(String writer, String where) {
    return table("regions").writer(writer).with("shared.where", where);
  }

  TestWrite export() {
    return table("export").write("format", "json");
  }

  WriteResult merge(String events, String... options) {
    return table("customers")
        .write(
            "merge_cdc_options.primary_keys", "id",
            "merge_cdc_options.order_by", "at",
            "merge_cdc_options.delete_where", "name IS NULL")
        .with(options)
        .append(TestSpark.values("id, at, name", events));
  }

  PipelineSink copy() {
    return Sluice.sink(
        session, Map.of("path", table("copy").path(), "checkpoint_path", folder + "/checkpoint"));
  }

  /** Streams the new orders of one writer. */
  WriteResult followEast() {
    return copy().write(east());
  }

  Dataset<Row> east() {
    return session
        .readStream()
        .format("pipeline")
        .option("shared.writer_id", "east")
        .load(orders().path());
  }

  TestPipeline project() {
    return new TestPipeline(folder.resolve("project"));
  }

  Pipeline pipeline() {
    return Pipeline.load(session, project().folder());
  }

  /** A second project: a batch that appends, and its reader with a rule that fails it. */
  Pipeline batches(String rule) {
    TestPipeline project = new TestPipeline(folder.resolve("batches"));
    project.write(
        "pipeline.yaml",
        """
        name: q
        nodes:
          - {name: a, source: {data: {id: [1]}}, sinks: [{table_name: a, mode: append}]}
          - {name: b, source: {node_name: a}, sinks: [{table_name: b, mode: append, expect_or_fail.rule: %s}]}
        """
            .formatted(rule));
    return Pipeline.load(session, project.folder());
  }

  PipelineSpec spec() throws IOException {
    return project()
        .load(Files.readString(project().folder().resolve("pipeline.yaml")), Map.of(), Map.of());
  }

  /** At a fixed time, because Spark ignores a file that is a week older than the newest. */
  void land(int number, String text) throws IOException {
    String name = "landing/%d.csv".formatted(number);
    project().write(name, text);
    Files.setLastModifiedTime(
        project().folder().resolve(name), FileTime.fromMillis(1_700_000_000_000L + 2000L * number));
  }

  List<Path> files() {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.filter(Files::isRegularFile).sorted().toList();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
