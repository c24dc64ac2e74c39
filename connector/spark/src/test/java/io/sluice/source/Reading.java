package io.sluice.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.Sluice;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.spec.Expectation;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;
import scala.jdk.javaapi.CollectionConverters;

/** What the tests of reads and views share. */
public final class Reading {
  private Reading() {}

  /** Keys and values in turn. */
  public static Dataset<Row> read(TestTable table, String... options) {
    return TestSpark.session().read().format("pipeline").options(pairs(options)).load(table.path());
  }

  public static Dataset<Row> stream(TestTable table, String... options) {
    return TestSpark.session()
        .readStream()
        .format("pipeline")
        .options(pairs(options))
        .load(table.path());
  }

  public static void define(String name, Dataset<Row> frame, Expectation... rules) {
    ArrayNode listed = JsonNodeFactory.instance.arrayNode();
    for (Expectation rule : rules) {
      ObjectNode entry =
          listed
              .addObject()
              .put("name", rule.name())
              .put("expr", rule.sql())
              .put("type", rule.type().name())
              .put("action", rule.action().label());
      if (rule.tolerance() instanceof Expectation.Tolerance.Rows limit) {
        entry.putObject("tolerance").put("abs", limit.rows());
      } else if (rule.tolerance() instanceof Expectation.Tolerance.Fraction limit) {
        entry.putObject("tolerance").put("rel", limit.fraction());
      }
    }
    Sluice.sink(
            frame.sparkSession(),
            Map.of("pipeline_view_name", name, "expectations", listed.toString()))
        .write(frame);
  }

  static Map<String, String> pairs(String... options) {
    Map<String, String> map = new HashMap<>();
    for (int index = 0; index < options.length; index += 2) {
      map.put(options[index], options[index + 1]);
    }
    return map;
  }

  public static void assertFails(ErrorCode code, Runnable action, String... mentions) {
    Throwable failure = catchThrowable(action::run);
    assertThat(failure).isNotNull();
    assertThat(PipelineException.find(failure).map(Throwable.class::cast).orElse(failure))
        .hasMessageStartingWith("[" + code + "]")
        .hasMessageContainingAll(
            Stream.concat(Stream.of("Cannot "), Stream.of(mentions)).toArray(String[]::new));
  }

  /** What a query with one scan of files returned, and what it took from storage. */
  public record Scan(List<String> rows, long files, List<String> columns) {}

  public static Scan scan(Dataset<Row> query) {
    List<String> rows =
        query.collectAsList().stream().map(row -> row.mkString(" ")).sorted().toList();
    SparkPlan leaf =
        CollectionConverters.asJava(query.queryExecution().executedPlan().collectLeaves()).get(0);
    FileSourceScanExec files = (FileSourceScanExec) leaf;
    return new Scan(
        rows,
        files.metrics().apply("numFiles").value(),
        List.of(files.requiredSchema().fieldNames()));
  }

  /** A stream's consumer, which keeps its checkpoint from one run to the next. */
  public static final class Consumer {
    final List<List<String>> batches = new CopyOnWriteArrayList<>();
    private final Path checkpoint;
    private volatile int crashAfter = Integer.MAX_VALUE;

    public Consumer(Path checkpoint) {
      this.checkpoint = checkpoint;
    }

    StreamingQuery start(Dataset<Row> stream, Trigger trigger) {
      try {
        return stream
            .writeStream()
            .option("checkpointLocation", checkpoint.toString())
            .trigger(trigger)
            .foreachBatch((Dataset<Row> batch, Long id) -> take(batch))
            .start();
      } catch (TimeoutException stuck) {
        throw new AssertionError(stuck);
      }
    }

    /** Runs until the stream has caught up, and gives the rows of this run. */
    public List<String> drain(Dataset<Row> stream) {
      int before = batches.size();
      try {
        start(stream, Trigger.AvailableNow()).awaitTermination();
      } catch (StreamingQueryException failure) {
        throw new IllegalStateException(failure);
      }
      return batches.stream().skip(before).flatMap(List::stream).sorted().toList();
    }

    /** The batch after this many more is planned, but fails. */
    void crashAfter(int more) {
      crashAfter = batches.size() + more;
    }

    List<String> rows() {
      return batches.stream().flatMap(List::stream).sorted().toList();
    }

    private void take(Dataset<Row> batch) {
      if (batches.size() == crashAfter) {
        crashAfter = Integer.MAX_VALUE;
        throw new IllegalStateException("crash");
      }
      batches.add(TestTable.text(batch));
    }
  }
}
