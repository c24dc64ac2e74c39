package io.sluice.cli;

import io.sluice.error.ErrorCode;
import io.sluice.run.Failures;
import io.sluice.spec.PipelineSpec;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;

/** Starts the Spark session of one command. */
final class EmbeddedSpark {
  private static final String LOOPBACK = "127.0.0.1";

  private EmbeddedSpark() {}

  static SparkSession start(PipelineSpec pipeline, Map<String, String> settings) {
    SparkLog.sendTo(SparkLog.fileOf(pipeline));
    try {
      return SparkSession.builder()
          .config(ConnectorJars.provide(pipeline, configuration(pipeline, settings)))
          .getOrCreate();
    } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
      throw Failures.explain(failure, ErrorCode.SPARK_FAILED, "Check --master and --conf.");
    }
  }

  /** The user's settings win, and then those of spark-submit, which are system properties. */
  static SparkConf configuration(PipelineSpec pipeline, Map<String, String> settings) {
    SparkConf configuration = new SparkConf();
    settings.forEach(configuration::set);
    configuration
        .setIfMissing("spark.master", "local[*]")
        .setIfMissing("spark.app.name", "sluice " + pipeline.name())
        .setIfMissing("spark.ui.enabled", "false")
        .setIfMissing("spark.ui.showConsoleProgress", "false")
        .setIfMissing("spark.sql.warehouse.dir", pipeline.root().tables().toString())
        // Otherwise Spark rewrites ${...} in a query, even inside its strings.
        .setIfMissing("spark.sql.variable.substitute", "false");
    if (configuration.get("spark.master").matches("local(\\[.*])?")) {
      // The defaults of 200 and 50 partitions are sized for a cluster.
      int cores = Runtime.getRuntime().availableProcessors();
      configuration
          .setIfMissing("spark.driver.host", LOOPBACK)
          .setIfMissing("spark.driver.bindAddress", LOOPBACK)
          .setIfMissing("spark.sql.shuffle.partitions", String.valueOf(4 * cores))
          .setIfMissing("spark.databricks.delta.snapshotPartitions", String.valueOf(cores));
    }
    return configuration;
  }
}
