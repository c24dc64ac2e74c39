package io.sluice.examples;

import static org.apache.spark.sql.functions.avg;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.countDistinct;
import static org.apache.spark.sql.functions.round;
import static org.apache.spark.sql.functions.sum;

import io.sluice.Sluice;
import io.sluice.api.WriteResult;
import java.util.List;
import java.util.Locale;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * The job of {@code examples/flights/pipeline.yaml} as a Spark application.
 *
 * <p>Arguments: {@code DATA TABLES [AIRPORT...]}. Naming airports refreshes those feeds alone; the
 * rows of the others stay as they are.
 */
public final class Flights {
  private static final List<String> AIRPORTS = List.of("EWR", "JFK", "LGA");
  static final String COLUMNS =
      """
      year INT, month INT, day INT, dep_time INT, sched_dep_time INT, dep_delay INT,
      arr_time INT, sched_arr_time INT, arr_delay INT, carrier STRING, flight INT,
      tailnum STRING, origin STRING, dest STRING, air_time INT, distance INT,
      hour INT, minute INT, time_hour TIMESTAMP
      """;

  private final SparkSession spark;
  private final String data;
  private final String tables;

  private Flights(SparkSession spark, String data, String tables) {
    this.spark = spark;
    this.data = data;
    this.tables = tables;
  }

  public static void main(String[] arguments) {
    List<String> named = List.of(arguments).stream().skip(2).toList();
    if (arguments.length < 2 || !AIRPORTS.containsAll(named)) {
      System.err.println("Usage: Flights DATA TABLES [EWR] [JFK] [LGA]");
      System.exit(2);
    }
    SparkConf settings = new SparkConf().setIfMissing("spark.master", "local[*]");
    SparkSession spark = SparkSession.builder().appName("flights").config(settings).getOrCreate();
    Flights job = new Flights(spark, arguments[0], arguments[1]);
    (named.isEmpty() ? AIRPORTS : named).forEach(job::refreshFeed);
    job.summarize();
  }

  /** Replaces one airport's rows in the shared table, and in its quarantine, in one scan. */
  private void refreshFeed(String airport) {
    spark
        .read()
        .option("header", true)
        .option("enforceSchema", false)
        .schema(COLUMNS)
        .csv(data + "/flights_" + airport + ".csv.gz")
        .write()
        .format("pipeline")
        .mode("overwrite")
        .option("shared.writer_id", airport.toLowerCase(Locale.ROOT))
        .option("expect_or_quarantine.departed", "dep_time IS NOT NULL")
        .option("expect_or_quarantine.plausible_arrival", "arr_delay < 600")
        .option("expect.on_time", "dep_delay <= 120")
        .save(tables + "/flights");
    report(airport);
  }

  private void summarize() {
    replace("airlines", spark.read().option("header", true).csv(data + "/airlines.csv"));
    replace(
        "airline_flights",
        read("flights")
            .join(read("airlines"), "carrier", "left")
            .selectExpr(
                "make_date(year, month, day) AS date",
                "origin",
                "dest",
                "name AS airline",
                "flight",
                "dep_delay",
                "arr_delay",
                "distance"));
    replace(
        "daily_summary",
        read("airline_flights")
            .groupBy(col("date"), col("origin"))
            .agg(
                count("*").as("flights"),
                countDistinct("airline").as("airlines"),
                sum("distance").as("miles"),
                round(avg("arr_delay"), 1).as("mean_arr_delay")));
  }

  private Dataset<Row> read(String table) {
    return spark.read().format("delta").load(tables + "/" + table);
  }

  private void replace(String table, Dataset<Row> rows) {
    rows.write().format("pipeline").mode("overwrite").save(tables + "/" + table);
    report(table);
  }

  private void report(String name) {
    WriteResult result = Sluice.lastResult(spark).orElseThrow();
    System.out.printf(
        Locale.ROOT,
        "%s: %,d in, %,d written, %,d quarantined, %,d dropped (%s)%n",
        name,
        result.rowsIn(),
        result.rowsWritten(),
        result.rowsQuarantined(),
        result.rowsDropped(),
        result.committer());
  }
}
