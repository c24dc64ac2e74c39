package io.sluice.pipeline;

import io.sluice.api.CustomWriter;
import io.sluice.error.Location;
import io.sluice.spec.Mode;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TargetSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One table, folder or other place that a node fills.
 *
 * @param key stands for its target and writer in the runner's state, also after the project has
 *     moved
 * @param flowInto the key of its table, if it is one of several flows that fill it and are
 *     refreshed together
 * @param once it is written once, and again only after a refresh
 * @param keepsRows a refresh or reset starts its write anew, and removes nothing
 * @param code its writer, if the definition brings one that is no class
 * @param options its own, which may include credentials
 * @param spec what the connector makes of those options
 */
public record NodeSink(
    Location location,
    String key,
    Optional<String> flowInto,
    boolean once,
    boolean keepsRows,
    Optional<CustomWriter> code,
    Map<String, String> options,
    SinkSpec spec) {
  public NodeSink {
    options = Map.copyOf(options);
  }

  /** The tables and folders that it fills. */
  public List<TargetSpec> targets() {
    return Stream.concat(spec.targetWithPath().stream(), spec.usedQuarantine().stream()).toList();
  }

  /** Whether the node's rows can be read back from it. */
  public boolean isReadable() {
    return spec.hasPath() && !spec.isQuarantine();
  }

  /** Whether an ordinary run takes away rows that an earlier one wrote. */
  public boolean replacesRows() {
    return spec.replacesRows();
  }

  /** Whether it holds rows of earlier runs beside those of the last. */
  public boolean accumulates() {
    return spec.overwritesInPart()
        || (!replacesRows() && (spec.mode() == Mode.APPEND || spec.merge().isPresent()));
  }

  @Override
  public String toString() {
    return spec.target().toString();
  }
}
