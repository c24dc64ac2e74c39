package io.sluice.pipeline;

import io.sluice.error.Location;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * A step that calls the user's own Java function.
 *
 * @param description the function's name
 */
public record FunctionStep(Location location, String description, Body body, List<Input> inputs)
    implements Step {
  public FunctionStep {
    inputs = List.copyOf(inputs);
  }

  /** The function with its arguments, waiting for the frames. */
  public interface Body {
    Dataset<Row> apply(SparkSession session, Function<Input, Dataset<Row>> frames);
  }
}
