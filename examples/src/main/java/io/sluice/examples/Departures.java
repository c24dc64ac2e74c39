package io.sluice.examples;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.sluice.Sluice;
import java.util.Locale;
import java.util.concurrent.TimeoutException;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.StreamingQueryListener;
import org.apache.spark.sql.streaming.Trigger;

/**
 * Streams flight files from a landing folder into a Delta table, its quarantine and a JSON export.
 * Stop it at any moment, also with {@code kill -9}: the next run goes on, and each row arrives
 * once.
 *
 * <p>Arguments: {@code LANDING TABLES [--drain]}. It waits for new files until it is stopped, or
 * with {@code --drain} ends once it has caught up.
 */
public final class Departures {
  private Departures() {}

  public static void main(String[] arguments) throws TimeoutException, StreamingQueryException {
    boolean drains = arguments.length == 3 && arguments[2].equals("--drain");
    if (arguments.length != 2 && !drains) {
      System.err.println("Usage: Departures LANDING TABLES [--drain]");
      System.exit(2);
    }
    String tables = arguments[1];
    SparkConf settings = new SparkConf().setIfMissing("spark.master", "local[*]");
    SparkSession spark =
        SparkSession.builder().appName("departures").config(settings).getOrCreate();
    spark.sparkContext().setLogLevel("WARN");
    spark.streams().addListener(new BatchPrinter());

    ArrayNode export = JsonNodeFactory.instance.arrayNode();
    export.addObject().put("path", tables + "/export").put("format", "json");
    StreamingQuery query =
        spark
            .readStream()
            .schema(Flights.COLUMNS)
            .option("header", true)
            .option("enforceSchema", false)
            .option("pathGlobFilter", "flights_*")
            .option("maxFilesPerTrigger", 1)
            .csv(arguments[0])
            .writeStream()
            .format("pipeline")
            .partitionBy("origin")
            .option("checkpointLocation", tables + "/checkpoint")
            .option("expect_or_quarantine.departed", "dep_time IS NOT NULL")
            .option("expect.on_time", "dep_delay <= 120")
            .option("sinks", export.toString())
            .trigger(drains ? Trigger.AvailableNow() : Trigger.ProcessingTime("1 second"))
            .start(tables + "/departures");
    query.awaitTermination();
    spark.stop();
  }

  private static final class BatchPrinter extends StreamingQueryListener {
    @Override
    public void onQueryProgress(QueryProgressEvent event) {
      Sluice.resultOf(event.progress())
          .ifPresent(
              result ->
                  System.out.printf(
                      Locale.ROOT,
                      "batch %d: %,d in, %,d written, %,d quarantined%n",
                      event.progress().batchId(),
                      result.rowsIn(),
                      result.rowsWritten(),
                      result.rowsQuarantined()));
    }

    @Override
    public void onQueryStarted(QueryStartedEvent event) {}

    @Override
    public void onQueryTerminated(QueryTerminatedEvent event) {}
  }
}
