package io.sluice.pipeline;

import io.sluice.error.Location;
import java.util.List;

/**
 * A step that calls a DataFrame method on the previous step's output.
 *
 * @param description the method's name, as the user wrote it
 */
public record MethodStep(
    Location location, String description, Operation operation, List<Input> inputs)
    implements Step {
  public MethodStep {
    inputs = List.copyOf(inputs);
  }
}
