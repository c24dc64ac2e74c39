package io.sluice.pipeline;

import io.sluice.error.Location;
import java.util.Map;

/** A sink that stores no rows. */
public sealed interface NodeView {
  Location location();

  /** A virtual view of the session. */
  record Virtual(Location location, String name) implements NodeView {}

  /**
   * A SQL view in the warehouse.
   *
   * @param path the folder that a table of its name would have
   * @param options those of its write, but for its name and its SQL
   */
  record Stored(Location location, String path, Map<String, String> options) implements NodeView {}
}
