package io.sluice.definition.yaml;

import io.sluice.error.Location;
import io.sluice.expr.python.Python;
import io.sluice.pipeline.Step;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A YAML value that knows its line. Scalars stay text: the key decides what they mean. */
public sealed interface Yaml {
  Location location();

  /** What lies under these keys, one inside the other. A wrong shape is not reported. */
  default Optional<Yaml> at(String... keys) {
    Optional<Yaml> found = Optional.of(this);
    for (String key : keys) {
      found = found.orElse(null) instanceof Mapping map ? map.get(key) : Optional.empty();
    }
    return found;
  }

  /** Likewise, if it is a scalar. */
  default Optional<Text> textAt(String... keys) {
    return at(keys).filter(Text.class::isInstance).map(Text.class::cast);
  }

  /** Likewise; empty text for anything but a scalar. */
  default String wordAt(String... keys) {
    return textAt(keys).map(Text::text).orElse("");
  }

  /** The same tree with another value for each scalar. Keys stay as they are. */
  default Yaml mapTexts(Function<Text, Yaml> change) {
    if (this instanceof Text text) {
      return change.apply(text);
    }
    if (this instanceof Sequence list) {
      return list.map(item -> item.mapTexts(change));
    }
    return this instanceof Mapping map ? map.map(entry -> entry.value().mapTexts(change)) : this;
  }

  /** The items of a list, or the values of a map. */
  default List<Yaml> parts() {
    if (this instanceof Mapping map) {
      return map.entries().stream().map(Entry::value).toList();
    }
    return this instanceof Sequence list ? list.items() : List.of();
  }

  /** As new lists and maps of Java's. Null for anything else but a text. */
  default @Nullable Object plain(Function<Text, Object> scalar) {
    if (this instanceof Sequence list) {
      List<@Nullable Object> items = new ArrayList<>();
      list.items().forEach(item -> items.add(item.plain(scalar)));
      return items;
    }
    if (this instanceof Mapping map) {
      Map<String, @Nullable Object> values = new LinkedHashMap<>();
      map.entries().forEach(entry -> values.put(entry.key(), entry.value().plain(scalar)));
      return values;
    }
    return this instanceof Text text ? scalar.apply(text) : null;
  }

  /** What is known about a scalar besides its text. */
  enum Trait {
    /** Each line of the text is one line of the file. */
    KEEPS_LINES,
    /** The text starts with the value of a {@code --var}. */
    FROM_COMMAND_LINE,
    /** It was quoted or put together, so it is no number or flag, whatever it looks like. */
    STRING,
    /** Its variables are in place, so a dollar and a brace in it are text. */
    EXPANDED,
    /** It holds a secret's value. */
    SECRET
  }

  /** A scalar. */
  record Text(String text, Location location, Set<Trait> traits) implements Yaml, Python.Scalar {
    // No leading zero: 007 is a name.
    private static final Pattern NUMBER =
        Pattern.compile(
            "[-+]?((0|[1-9]\\d{0,99})(\\.\\d{0,99})?|\\.\\d{1,99})([eE][-+]?\\d{1,3})?");

    public Text(String text, Location location, Trait... traits) {
      this(text, location, Set.of(traits));
    }

    public boolean is(Trait trait) {
      return traits.contains(trait);
    }

    /** Other text in the same place, which is a secret if this is. */
    public Text withText(String other) {
      return new Text(other, location, traits);
    }

    @Override
    public boolean isSecret() {
      return is(Trait.SECRET);
    }

    /** For the few places where no key says what a scalar means. */
    @Override
    public Optional<BigDecimal> number() {
      return !is(Trait.STRING) && NUMBER.matcher(text).matches()
          ? Optional.of(new BigDecimal(text))
          : Optional.empty();
    }

    /** Likewise; of YAML's many spellings only true and false count. */
    @Override
    public Optional<Boolean> flag() {
      return !is(Trait.STRING) && (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false"))
          ? Optional.of(Boolean.valueOf(text))
          : Optional.empty();
    }

    public Location locationAt(int offset) {
      return locations().apply(offset);
    }

    /** The same, for one who asks about many offsets. */
    public IntFunction<Location> locations() {
      int[] breaks =
          is(Trait.KEEPS_LINES)
              ? IntStream.iterate(
                      text.indexOf('\n'), at -> at >= 0, at -> text.indexOf('\n', at + 1))
                  .toArray()
              : new int[0];
      return offset -> {
        int found = Arrays.binarySearch(breaks, offset);
        return location.linesBelow(found < 0 ? -found - 1 : found);
      };
    }
  }

  record Sequence(List<Yaml> items, Location location) implements Yaml {
    public Sequence map(UnaryOperator<Yaml> change) {
      return new Sequence(items.stream().map(change).toList(), location);
    }
  }

  record Mapping(List<Entry> entries, Location location) implements Yaml {
    /** The value of a key of the format, which ignores case. A null counts as absent. */
    public Optional<Yaml> get(String key) {
      return entries.stream()
          .filter(entry -> entry.key().equalsIgnoreCase(key) && !(entry.value() instanceof Null))
          .map(Entry::value)
          .findFirst();
    }

    /** With a new value for each entry. */
    public Mapping map(Function<Entry, Yaml> change) {
      return new Mapping(
          entries.stream().map(entry -> entry.with(change.apply(entry))).toList(), location);
    }

    public Mapping with(String key, Yaml value) {
      return new MappingBuilder(location)
          .putAll(without(Set.of(key)).entries())
          .put(key, value)
          .build();
    }

    public Mapping without(Set<String> keys) {
      return new Mapping(
          entries.stream().filter(entry -> !keys.contains(entry.key())).toList(), location);
    }
  }

  record Null(Location location) implements Yaml {}

  /** A step that a front end has made, and that has no spelling in YAML. */
  record BuiltIn(Step step) implements Yaml {
    @Override
    public Location location() {
      return step.location();
    }
  }

  /** The user's code that a front end has found, in place of a class's name. */
  record Code(String name, Object implementation, Location location) implements Yaml {}

  /** Stands where an error has been reported, so that it causes no second one. */
  record Refused(Location location) implements Yaml {}

  /**
   * Another file, which is read only if its value is needed. A {@code Definition} holds none.
   *
   * @param from the file that names it
   */
  record Include(Kind kind, String path, YamlFile from, Location location) implements Yaml {
    /** The tag. */
    public enum Kind {
      USE,
      EXTEND,
      UPDATE
    }
  }

  /** A value with an environment's changes to it. A {@code Definition} holds none. */
  record Overlay(Yaml base, Yaml changes) implements Yaml {
    @Override
    public Location location() {
      return base.location();
    }
  }

  /** The location is the key's. */
  record Entry(String key, Location location, Yaml value) {
    public Entry with(Yaml other) {
      return new Entry(key, location, other);
    }
  }
}
