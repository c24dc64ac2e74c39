package io.sluice.spec;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * One {@code format("pipeline")} write of a node.
 *
 * @param options all that the write is given, which may include credentials
 * @param spec what the connector makes of those options
 */
public record NodeSink(Location location, Map<String, String> options, SinkSpec spec) {
  public NodeSink {
    options = Map.copyOf(options);
  }

  /** The tables that the write fills. */
  public List<TargetSpec> targets() {
    return Stream.concat(
            Stream.of(spec.target()),
            spec.quarantine().filter(table -> spec.quarantinesRows()).stream())
        .toList();
  }

  @Override
  public String toString() {
    return spec.target().toString();
  }
}
