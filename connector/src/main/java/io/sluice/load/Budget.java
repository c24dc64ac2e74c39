package io.sluice.load;

import io.sluice.spec.Location;
import java.util.function.Supplier;

/**
 * Bounds the expansion of a definition. A few aliases, variables or includes that repeat one
 * another could otherwise fill the memory.
 */
final class Budget {
  private static final int MOST_LEVELS = 150;
  private static final int CHARACTERS_OF_A_VALUE = 20;

  private long values = 3_000_000;
  private int level;

  /** Ends the whole expansion: going on would only report the same many times. */
  static final class Spent extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private final transient Location location;

    private Spent(String description, Location location) {
      super(description);
      this.location = location;
    }

    void reportTo(Problems problems) {
      problems.invalid(
          location,
          String.valueOf(getMessage()),
          "Look for a variable, alias or file that contains itself or repeats many times.");
    }
  }

  /** Expands one value, a level further in. */
  Yaml within(Location location, Supplier<Yaml> expansion) {
    spend(0, location);
    if (++level > MOST_LEVELS) {
      throw new Spent("the definition is nested too deeply", location);
    }
    try {
      return expansion.get();
    } finally {
      level--;
    }
  }

  void spend(long characters, Location location) {
    values -= 1 + characters / CHARACTERS_OF_A_VALUE;
    if (values < 0) {
      throw new Spent("the definition grows too large as it is expanded", location);
    }
  }
}
