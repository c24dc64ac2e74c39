package io.sluice.frontend.plumber;

import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.LoadBudget;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.stream.Stream;

/** Changes to the YAML of a Lakehouse Plumber project, which keep each value's line. */
final class PlumberValues {
  private PlumberValues() {}

  /** The same tree with another value for each scalar. Keys stay as they are. */
  static Yaml mapTexts(Yaml value, Function<Yaml.Text, Yaml> change) {
    if (value instanceof Yaml.Sequence list) {
      return new Yaml.Sequence(
          list.items().stream().map(item -> mapTexts(item, change)).toList(), list.location());
    }
    if (value instanceof Yaml.Mapping map) {
      return new Yaml.Mapping(
          map.entries().stream().map(entry -> entry.with(mapTexts(entry.value(), change))).toList(),
          map.location());
    }
    return value instanceof Yaml.Text text ? change.apply(text) : value;
  }

  /** Map by map; anything else of the second replaces what the first has. */
  static Yaml merged(Yaml base, Yaml changes) {
    return merged(base, changes, Set.of());
  }

  /** The same, but two lists under one of these keys add up. */
  static Yaml merged(Yaml base, Yaml changes, Set<String> adding) {
    if (!(base instanceof Yaml.Mapping first && changes instanceof Yaml.Mapping second)) {
      return changes;
    }
    Map<String, Yaml.Entry> entries = new LinkedHashMap<>();
    first.entries().forEach(entry -> entries.put(entry.key(), entry));
    for (Yaml.Entry entry : second.entries()) {
      entries.merge(
          entry.key(),
          entry,
          (old, later) ->
              later.with(
                  adding.contains(later.key())
                          && old.value() instanceof Yaml.Sequence head
                          && later.value() instanceof Yaml.Sequence tail
                      ? new Yaml.Sequence(
                          Stream.concat(head.items().stream(), tail.items().stream()).toList(),
                          tail.location())
                      : merged(old.value(), later.value(), adding)));
    }
    return new Yaml.Mapping(List.copyOf(entries.values()), first.location());
  }

  static Yaml.Mapping with(Yaml.Mapping map, String key, Yaml value) {
    return new MappingBuilder(map.location())
        .putAll(without(map, Set.of(key)).entries())
        .put(key, value)
        .build();
  }

  static Yaml.Mapping without(Yaml.Mapping map, Set<String> keys) {
    return new Yaml.Mapping(
        map.entries().stream().filter(entry -> !keys.contains(entry.key())).toList(),
        map.location());
  }

  /** What lies under these keys, one inside the other. A wrong shape is not reported. */
  static Optional<Yaml> at(Yaml value, String... keys) {
    Optional<Yaml> found = Optional.of(value);
    for (String key : keys) {
      found =
          found.flatMap(
              outer -> outer instanceof Yaml.Mapping map ? map.get(key) : Optional.empty());
    }
    return found;
  }

  /** Likewise; empty text for anything but a scalar. */
  static String wordAt(Yaml value, String... keys) {
    return at(value, keys).orElse(null) instanceof Yaml.Text text ? text.text() : "";
  }

  /** The matcher's text, with the text that its first group names in the place of each match. */
  static String filledIn(
      Matcher mention, Map<String, Yaml> texts, LoadBudget budget, Location location) {
    StringBuilder result = new StringBuilder();
    for (mention.reset(); mention.find(); ) {
      String text = ((Yaml.Text) Objects.requireNonNull(texts.get(mention.group(1)))).text();
      mention.appendReplacement(result, "");
      budget.spendOnPart(result, text, location);
      result.append(text);
    }
    return mention.appendTail(result).toString();
  }

  /** Other text in the same place, which is a secret if this is. */
  static Yaml.Text rewritten(Yaml.Text original, String text) {
    return new Yaml.Text(text, original.location(), original.traits());
  }

  /** Text that is put together from several values, and is a secret if one of them is. */
  static Yaml.Text derived(String text, Location location, List<Yaml.Text> parts) {
    return parts.stream().anyMatch(part -> part.isSecret())
        ? new Yaml.Text(text, location, Yaml.Trait.STRING, Yaml.Trait.SECRET)
        : new Yaml.Text(text, location, Yaml.Trait.STRING);
  }

  /** A key that takes one value or a list of them. */
  static List<Yaml.Text> oneOrMore(Fields owner, String key) {
    return owner.get(key).orElse(null) instanceof Yaml.Text
        ? owner.text(key).stream().toList()
        : owner.texts(key);
  }

  /** The keys are parted by spaces. */
  static Fields.Keys keys(String owner, String known) {
    return new Fields.Keys(owner, List.of(known.split(" ", -1)), Map.of());
  }
}
