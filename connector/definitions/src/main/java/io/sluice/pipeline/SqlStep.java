package io.sluice.pipeline;

import io.sluice.error.Location;
import java.util.List;

/**
 * A step of SQL. The result of its last statement is its output.
 *
 * @param statements SQL in which each input is a view named by its {@link Input#placeholder()}
 */
public record SqlStep(Location location, List<String> statements, List<Input> inputs)
    implements Step {
  public SqlStep {
    statements = List.copyOf(statements);
    inputs = List.copyOf(inputs);
  }
}
