package io.sluice.bridge;

import org.apache.spark.sql.SparkSessionExtensions;

/** Shows each of Sluice's sinks its query before Spark starts it. */
public final class StreamStarts {
  private StreamStarts() {}

  public static void install(SparkSessionExtensions extensions) {}
}
