package io.sluice.spec;

import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * The user's code that gives a source's rows.
 *
 * @param source gives a {@code CustomSource}; called for each read, so that loading a definition
 *     runs none of that code
 * @param arguments may hold credentials, as the positional ones may
 */
public record CustomReader(
    String name,
    Supplier<?> source,
    List<String> positionalArguments,
    Map<String, String> arguments)
    implements ExternalSource {
  public CustomReader {
    positionalArguments = List.copyOf(positionalArguments);
    arguments = Map.copyOf(arguments);
  }

  @Override
  public String description() {
    return name;
  }

  @Override
  public String toString() {
    return description();
  }
}
