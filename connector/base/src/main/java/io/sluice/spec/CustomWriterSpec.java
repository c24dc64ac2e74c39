package io.sluice.spec;

import java.util.Map;
import java.util.Optional;

/**
 * The class that stores a sink's rows.
 *
 * @param name that of the user's class, or the id of a built-in writer
 * @param arguments may hold credentials
 * @param hasTarget false if the sink has no path, so that its target is only the name
 */
public record CustomWriterSpec(String name, Map<String, String> arguments, boolean hasTarget) {
  public Optional<BuiltInWriter> builtIn() {
    return BuiltInWriter.withId(name);
  }

  public boolean is(BuiltInWriter writer) {
    return builtIn().equals(Optional.of(writer));
  }

  public String className() {
    return builtIn().isPresent()
        ? arguments.getOrDefault(BuiltInWriter.CLASS_ARGUMENT, name)
        : name;
  }

  @Override
  public String toString() {
    return name;
  }
}
