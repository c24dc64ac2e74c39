package io.sluice.definition.yaml;

import io.sluice.error.DefinitionException;
import io.sluice.error.ErrorCode;
import io.sluice.error.Limit;
import io.sluice.error.Location;
import java.util.List;
import java.util.function.Supplier;

/**
 * Bounds the work of one load. A few aliases, variables, templates or includes that repeat one
 * another could otherwise fill the memory.
 */
public final class LoadBudget {
  private static final int CHARACTERS_OF_A_VALUE = 20;

  private long characters;
  private int level;

  /** Ends the whole load: going on would only report the same many times. */
  public static final class Spent extends RuntimeException {
    private final Limit limit;
    private final transient Location location;

    public Spent(Limit limit, Location location) {
      super(limit.problem(), null, false, false);
      this.limit = limit;
      this.location = location;
    }

    public Spent at(Location other) {
      return new Spent(limit, other);
    }

    DefinitionException.Problem problem() {
      return new DefinitionException.Problem(
          location.file(),
          location.line(),
          ErrorCode.DEFINITION_INVALID,
          limit.problem(),
          limit.remedy());
    }
  }

  public static void require(Limit limit, long amount, Location location) {
    if (amount > limit.most()) {
      throw new Spent(limit, location);
    }
  }

  /** Points at the first item that is too many. */
  public static void requireItems(Limit limit, List<? extends Yaml> items) {
    if (items.size() > limit.most()) {
      throw new Spent(limit, items.get(limit.most()).location());
    }
  }

  /** Expands something, a level further in. */
  public <T> T within(Location location, Supplier<T> expansion) {
    require(Limit.EXPANSION, ++level, location);
    try {
      return expansion.get();
    } finally {
      level--;
    }
  }

  public void spend(long values, Location location) {
    spendLittle(values * CHARACTERS_OF_A_VALUE, location);
  }

  /** For characters, and for items that are only copied or compared. */
  public void spendLittle(long count, Location location) {
    characters += count;
    require(Limit.VALUES, characters / CHARACTERS_OF_A_VALUE, location);
  }

  /** Before a part is added to a text that is being put together. */
  public void spendOnPart(CharSequence text, String part, Location location) {
    require(Limit.TEXT, (long) text.length() + part.length(), location);
    spendLittle(part.length(), location);
  }

  /** For a value that is used once more, with all that is in it. */
  public void spendOn(Yaml value) {
    spend(1, value.location());
    if (value instanceof Yaml.Text text) {
      spendLittle(text.text().length(), text.location());
    } else if (value instanceof Yaml.Sequence || value instanceof Yaml.Mapping) {
      require(Limit.EXPANSION, ++level, value.location());
      value.parts().forEach(this::spendOn);
      level--;
    }
  }
}
