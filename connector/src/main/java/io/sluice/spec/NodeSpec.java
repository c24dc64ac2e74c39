package io.sluice.spec;

import java.util.List;
import java.util.Optional;

/** One node of a pipeline: what it reads, the steps it applies in order, and what it writes. */
public record NodeSpec(
    String name,
    Location location,
    List<SourceSpec> sources,
    List<Step> steps,
    List<NodeSink> sinks) {

  public NodeSpec {
    sources = List.copyOf(sources);
    steps = List.copyOf(steps);
    sinks = List.copyOf(sinks);
  }

  /** The sink from which other nodes read this one. */
  public Optional<NodeSink> primarySink() {
    return sinks.stream().filter(sink -> !sink.spec().isQuarantine()).findFirst();
  }
}
