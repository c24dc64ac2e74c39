package io.sluice.pipeline;

import io.sluice.error.Credentials;
import java.util.Map;
import java.util.Optional;

/**
 * Any data source of Spark's, by its short name or its class.
 *
 * @param location what {@code load} is given
 * @param schema DDL or Spark's schema JSON
 */
public record NamedSource(
    String format, Optional<String> location, Map<String, String> options, Optional<String> schema)
    implements ExternalSource {
  public NamedSource {
    options = Map.copyOf(options);
  }

  @Override
  public String description() {
    return format
        + location.map(place -> " " + Credentials.hide(place).replaceFirst("\\?.*", "")).orElse("");
  }

  @Override
  public String toString() {
    return description();
  }
}
