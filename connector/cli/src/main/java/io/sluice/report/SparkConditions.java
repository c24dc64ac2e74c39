package io.sluice.report;

import org.apache.spark.SparkThrowableHelper;

/** What Spark's catalog of errors says about a condition, such as {@code CAST_INVALID_INPUT}. */
public final class SparkConditions {
  private SparkConditions() {}

  /**
   * Whether its SQLSTATE is that of bad data, a broken constraint, or a query's own raise_error.
   */
  public static boolean isAboutData(String condition) {
    String state = SparkThrowableHelper.getSqlState(condition);
    return state != null && state.matches("(22|23|P0).*");
  }
}
