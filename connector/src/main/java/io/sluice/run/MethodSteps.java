package io.sluice.run;

import io.sluice.spec.Step;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

final class MethodSteps {
  private MethodSteps() {}

  static Dataset<Row> apply(
      SparkSession session, Step step, Function<Step.Input, Dataset<Row>> inputs) {
    throw new IllegalArgumentException(step.toString());
  }
}
