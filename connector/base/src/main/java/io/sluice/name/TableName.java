package io.sluice.name;

import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A table's name as the user gave it.
 *
 * @param catalog only if it was named apart; otherwise the first of the parts may be one
 */
public record TableName(Optional<String> catalog, List<String> parts) {
  public static TableName of(List<String> parts) {
    return new TableName(Optional.empty(), List.copyOf(parts));
  }

  /** As SQL, with backticks where they are needed. */
  @Override
  public String toString() {
    return Stream.concat(catalog.stream(), parts.stream())
        .map(part -> part.matches("\\w+") ? part : Names.quoted(part))
        .collect(Collectors.joining("."));
  }
}
