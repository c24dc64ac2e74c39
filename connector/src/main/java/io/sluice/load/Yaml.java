package io.sluice.load;

import io.sluice.spec.Location;
import java.util.List;

/** A YAML value that knows its line. Scalars stay text: the key decides what they mean. */
sealed interface Yaml {
  Location location();

  /**
   * A scalar.
   *
   * @param keepsLines each line of the text is one line of the file
   * @param fromCommandLine the text starts with the value of a {@code --var}
   */
  record Text(String text, Location location, boolean keepsLines, boolean fromCommandLine)
      implements Yaml {
    Text(String text, Location location) {
      this(text, location, false, false);
    }

    Location locationAt(int offset) {
      return keepsLines
          ? location.linesBelow((int) text.chars().limit(offset).filter(c -> c == '\n').count())
          : location;
    }
  }

  record Sequence(List<Yaml> items, Location location) implements Yaml {}

  record Mapping(List<Entry> entries, Location location) implements Yaml {}

  record Null(Location location) implements Yaml {}

  /** Stands where an error has been reported, so that it causes no second one. */
  record Refused(Location location) implements Yaml {}

  /** The location is the key's. */
  record Entry(String key, Location location, Yaml value) {}
}
