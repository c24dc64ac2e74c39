package io.sluice.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.Sluice;
import io.sluice.docs.Page.Block;
import io.sluice.run.Pipeline;
import io.sluice.run.RunResult;
import io.sluice.testing.TestPipeline;
import java.nio.file.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;

/** What a Java example may take for granted. Its compiled form extends this. */
public abstract class Given {
  private static final String FLIGHTS =
      "id INT, origin STRING, carrier STRING, tailnum STRING, dep_time INT, dep_delay INT";

  protected SparkSession spark;
  protected Dataset<Row> flights;
  protected Dataset<Row> changes;
  protected Dataset<Row> orders;
  protected Dataset<Row> sample;
  protected Pipeline pipeline;
  protected String url;

  protected abstract void run() throws Exception;

  protected static void check(RunResult result) {
    assertThat(result.succeeded()).as("%s", result).isTrue();
  }

  /** Lays out what the block reads, runs it, and lets its streams catch up. */
  void run(Block block, SparkSession session, Path lake) throws Exception {
    spark = session;
    TestPipeline files = new TestPipeline(lake);
    files.write("flights/1.csv", "1,JFK,AA,N1,517,2\n2,JFK,UA,N2,900,130\n3,JFK,AA,N3,,\n");
    files.write("landing/events/1.json", "{\"id\": 1, \"sku\": \"tea\", \"qty\": 200, \"at\": 1}");
    String source = lake.resolve("flights").toString();
    flights =
        block.has("flights\\.writeStream")
            ? spark.readStream().schema(FLIGHTS).csv(source)
            : spark.read().schema(FLIGHTS).csv(source);
    changes = spark.sql("SELECT 1 AS id, 1 AS seq, 'INSERT' AS op, 'red' AS colour");
    orders = spark.sql("SELECT * FROM VALUES (1, 5), (2, 0) AS t(id, qty)");
    sample = orders;
    if (block.has("\\bpipeline\\.(?!live|raw|gold)")) {
      pipeline = pipelineIn(spark, lake);
    }
    if (block.has("load\\(\"/lake/flights")) {
      flights
          .write()
          .format("pipeline")
          .option("shared.writer_id", "jfk")
          .save(lake + "/lake/flights");
    }
    if (block.has("pipeline\\.raw\\.flights")) {
      flights.write().format("pipeline").saveAsTable("pipeline.raw.flights");
    }

    try {
      run();
      for (StreamingQuery query : spark.streams().active()) {
        query.processAllAvailable();
        assertThat(Sluice.resultOf(query).rowsWritten()).as("streamed rows").isPositive();
      }
    } finally {
      for (StreamingQuery query : spark.streams().active()) {
        query.stop();
      }
    }
    if (block.has("\\.save\\(\"/|\\A\\.option")) {
      assertThat(Sluice.lastResult(spark).orElseThrow().rowsWritten())
          .as("written rows")
          .isPositive();
    }
  }

  static Pipeline pipelineIn(SparkSession session, Path folder) {
    new TestPipeline(folder)
        .write(
            "pipeline.yaml",
            """
            name: shop
            nodes:
              - name: orders
                source: {name: raw, data: {id: [1, 2], qty: [5, 0]}}
                expectations: [{name: positive, expr: qty > 0, action: drop}]
                sinks: [{table_name: orders}]
            """);
    return Pipeline.load(session, folder);
  }
}
