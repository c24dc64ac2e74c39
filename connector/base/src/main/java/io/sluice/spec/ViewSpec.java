package io.sluice.spec;

import io.sluice.name.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A view that a write defines.
 *
 * @param name as the user typed it
 * @param stored empty for a virtual view
 */
public record ViewSpec(String name, List<Expectation> expectations, Optional<Stored> stored) {
  public ViewSpec(String name, List<Expectation> expectations) {
    this(name, expectations, Optional.empty());
  }

  /**
   * A SQL view of a catalog.
   *
   * @param sql empty if it is the DataFrame's own
   */
  public record Stored(
      TableName name,
      Optional<String> sql,
      Optional<String> comment,
      Map<String, String> properties,
      Map<String, String> columnComments) {}
}
