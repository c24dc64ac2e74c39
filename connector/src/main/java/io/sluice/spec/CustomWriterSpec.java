package io.sluice.spec;

import java.util.Map;

/**
 * The user's class that stores a sink's rows.
 *
 * @param arguments may hold credentials
 * @param hasTarget false if the sink has no path, so that its target is only the class's name
 */
public record CustomWriterSpec(String className, Map<String, String> arguments, boolean hasTarget) {
  @Override
  public String toString() {
    return className;
  }
}
