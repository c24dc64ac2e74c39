package io.sluice.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.PipelineException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;

/** A landing folder of ids, each file of which is one batch, and a checkpoint to stream it with. */
public record TestStream(Path landing, Path checkpoint) {
  public static TestStream in(Path lake) {
    return new TestStream(lake.resolve("landing"), lake.resolve("checkpoint"));
  }

  public TestStream withCheckpoint(String name) {
    return new TestStream(landing, checkpoint.resolveSibling(name));
  }

  public TestStream add(int... ids) {
    try {
      Files.createDirectories(landing);
      int count = landing.toFile().list().length;
      Path file =
          Files.writeString(
              landing.resolveSibling("arriving"),
              Arrays.stream(ids).mapToObj(id -> id + "\n").collect(Collectors.joining()));
      // Spark takes the oldest file first.
      Files.setLastModifiedTime(
          file, java.nio.file.attribute.FileTime.fromMillis(1_700_000_000_000L + 1000L * count));
      Files.move(file, landing.resolve(count + ".csv"));
      return this;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  public Dataset<Row> rows() {
    landing.toFile().mkdirs();
    return TestSpark.session()
        .readStream()
        .schema("id INT")
        .option("maxFilesPerTrigger", 1)
        .csv(landing.toString());
  }

  public DataStreamWriter<Row> writer(Dataset<Row> rows, TestWrite write) {
    DataStreamWriter<Row> writer =
        rows.writeStream()
            .format("pipeline")
            .options(write.options())
            .option("path", write.table().path())
            .option("checkpointLocation", location())
            .trigger(Trigger.AvailableNow());
    return write.partitions().isEmpty()
        ? writer
        : writer.partitionBy(write.partitions().toArray(String[]::new));
  }

  /** The test file system is the quicker one. */
  public String location() {
    return "remote:" + checkpoint;
  }

  public StreamingQuery run(TestWrite write) {
    return run(writer(rows(), write));
  }

  /** Throws what failed the query: Sluice's own exception if there is one. */
  public static StreamingQuery run(DataStreamWriter<Row> writer) {
    try {
      StreamingQuery query = writer.start();
      query.awaitTermination();
      return query;
    } catch (StreamingQueryException | TimeoutException failure) {
      throw PipelineException.find(failure)
          .<RuntimeException>map(own -> own)
          .orElseGet(() -> new IllegalStateException(failure));
    }
  }

  /** As if the driver had died after the sink's commit, and before Spark's own. */
  public void forgetLastBatch() {
    Path commits = checkpoint.resolve("commits");
    int last =
        Arrays.stream(commits.toFile().list())
            .filter(name -> name.matches("\\d+"))
            .mapToInt(Integer::parseInt)
            .max()
            .orElseThrow();
    commits.resolve(Integer.toString(last)).toFile().delete();
    commits.resolve("." + last + ".crc").toFile().delete();
  }

  /** Waits for what another thread brings about. */
  public static void await(java.util.function.BooleanSupplier condition) {
    for (int tries = 0; !condition.getAsBoolean(); tries++) {
      assertThat(tries).as("tries").isLessThan(2400);
      java.util.concurrent.locks.LockSupport.parkNanos(50_000_000);
    }
  }
}
