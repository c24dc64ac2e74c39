package io.sluice.testing;

import static io.sluice.testing.TestSpark.session;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.DataStreamReader;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.Trigger;

/** An application's folder, whose files below {@code in} it reads with {@code cloudFiles}. */
public record Inbox(Path folder) {
  public String at(String name) {
    return folder.resolve(name).toString();
  }

  /** Each write leaves a later time, however coarse the clock is. */
  public Inbox write(String name, String text) throws IOException {
    Path file = folder.resolve("in").resolve(name);
    long before = Files.exists(file) ? Files.getLastModifiedTime(file).toMillis() : 0;
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
    return dated(name, Math.max(before + 1000, System.currentTimeMillis()));
  }

  public Inbox dated(String name, long time) throws IOException {
    Files.setLastModifiedTime(folder.resolve("in").resolve(name), FileTime.fromMillis(time));
    return this;
  }

  /** Each option is a key, an equals sign and a value. */
  public static DataStreamReader reader(String format, String... options) {
    DataStreamReader reader =
        session().readStream().format("cloudFiles").option("cloudFiles.format", format);
    Stream.of(options)
        .map(option -> option.split("=", 2))
        .forEach(pair -> reader.option(pair[0], pair[1]));
    return reader;
  }

  /** Files of one number a line. */
  public Dataset<Row> numbers(String... options) {
    return reader("csv", options).schema("n INT").load(at("in"));
  }

  /** Runs until all is read, and gives each batch as its sorted rows. */
  public List<String> batches(Dataset<Row> rows) throws Exception {
    List<String> batches = new ArrayList<>();
    VoidFunction2<Dataset<Row>, Long> collect =
        (batch, id) ->
            batches.add(
                String.join(
                    " ",
                    batch.collectAsList().stream()
                        .map(row -> row.mkString("|"))
                        .sorted()
                        .toList()));
    run(rows.writeStream().foreachBatch(collect));
    return batches;
  }

  public void run(DataStreamWriter<Row> writer) throws Exception {
    writer
        .option("checkpointLocation", at("checkpoint"))
        .trigger(Trigger.AvailableNow())
        .start()
        .awaitTermination();
  }

  public List<String> files(String name) throws IOException {
    Path root = folder.resolve(name);
    try (Stream<Path> all = Files.walk(root)) {
      return all.filter(Files::isRegularFile)
          .map(file -> root.relativize(file).toString())
          .sorted()
          .toList();
    }
  }
}
