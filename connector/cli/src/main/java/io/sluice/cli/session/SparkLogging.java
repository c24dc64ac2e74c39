package io.sluice.cli.session;

/** Spark's own set-up of Log4j. */
public final class SparkLogging {
  private SparkLogging() {}

  /**
   * After spark-submit, Spark installs its default profile again with its next message, over any
   * other configuration. This has it do so now.
   */
  public static void settle() {
    if (System.getProperty("SPARK_SUBMIT") != null) {
      org.apache.spark.util.Utils$.MODULE$.initializeLogIfNecessary(false, true);
    }
  }
}
