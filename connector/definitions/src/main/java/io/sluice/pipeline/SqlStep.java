package io.sluice.pipeline;

import io.sluice.error.Location;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A step of SQL. The result of its last statement is its output.
 *
 * @param statements SQL in which each input is a view named by its {@link Input#placeholder()}
 * @param foreignCalls where it calls functions of Databricks that only a session could supply
 */
public record SqlStep(
    Location location,
    List<String> statements,
    List<Input> inputs,
    Map<String, Location> foreignCalls)
    implements Step {
  public SqlStep {
    statements = List.copyOf(statements);
    inputs = List.copyOf(inputs);
    foreignCalls = Collections.unmodifiableMap(new LinkedHashMap<>(foreignCalls));
  }
}
