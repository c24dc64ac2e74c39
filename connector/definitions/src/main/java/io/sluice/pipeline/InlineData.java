package io.sluice.pipeline;

import io.sluice.error.Location;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Rows that stand in the definition.
 *
 * @param schema DDL or Spark's schema JSON: the declared one, or else the one that the values imply
 */
public record InlineData(List<Struct> rows, String schema) implements ExternalSource {
  /** One value as it was typed. A null is a field that is absent, or an empty item. */
  public sealed interface Value {
    Location location();
  }

  /** Text until the column's type says what it means. */
  public record Scalar(String text, Location location) implements Value {}

  /** A list. */
  public record Items(List<Optional<Value>> items, Location location) implements Value {}

  /** A row, or a map inside one. */
  public record Struct(Map<String, Optional<Value>> fields, Location location) implements Value {}

  public InlineData {
    rows = List.copyOf(rows);
  }

  @Override
  public String description() {
    return "inline data";
  }

  @Override
  public String toString() {
    return description();
  }
}
