package io.sluice.definition.yaml;

import io.sluice.error.Location;
import io.sluice.error.Suggestions;
import io.sluice.keys.ObjectSchema;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** One object of a definition, whose keys have been checked. A null value counts as absent. */
public final class Fields {

  private final Map<String, Yaml.Entry> entries = new HashMap<>();
  private final Set<String> misspelt = new HashSet<>();
  private final Yaml.Mapping mapping;
  private final Keys keys;
  private final Problems problems;

  /** The keys of one kind of object. */
  public record Keys(String owner, List<String> known) {

    public static Keys of(ObjectSchema object) {
      return new Keys(object.owner(), object.names());
    }

    /** The keys are parted by spaces. */
    public static Keys of(String owner, String known) {
      return new Keys(owner, List.of(known.split(" ", -1)));
    }
  }

  private Fields(Yaml.Mapping mapping, Keys keys, Problems problems) {
    this.mapping = mapping;
    this.keys = keys;
    this.problems = problems;
    mapping.entries().forEach(this::add);
  }

  public static Optional<Fields> of(Yaml value, Keys keys, Problems problems) {
    return problems.mapping(value, keys.owner()).map(map -> new Fields(map, keys, problems));
  }

  /** All of it, as it was written. */
  public Yaml.Mapping mapping() {
    return mapping;
  }

  public Location location() {
    return mapping.location();
  }

  /** Also true for a key that was refused or misspelt, which must not be reported as missing. */
  public boolean mentions(String key) {
    return get(key).isPresent() || misspelt.contains(key);
  }

  public Optional<Yaml> get(String key) {
    return Optional.ofNullable(entries.get(key.toLowerCase(Locale.ROOT)))
        .map(Yaml.Entry::value)
        .filter(value -> !(value instanceof Yaml.Null));
  }

  public Optional<Yaml> required(String key, String remedy) {
    if (!mentions(key)) {
      problems.invalid(location(), "%s has no '%s'".formatted(keys.owner(), key), remedy);
    }
    return get(key);
  }

  public Optional<Yaml.Text> requiredText(String key, String remedy) {
    return required(key, remedy).flatMap(value -> problems.text(value, quoted(key)));
  }

  public Optional<Yaml.Text> text(String key) {
    return get(key).flatMap(value -> problems.text(value, quoted(key)));
  }

  public Optional<String> string(String key) {
    return text(key).map(Yaml.Text::text);
  }

  public Optional<String> requiredChoice(String key, Collection<String> allowed) {
    required(key, "It takes %s.".formatted(String.join(", ", allowed)));
    return choice(key, allowed);
  }

  public Optional<String> choice(String key, Collection<String> allowed) {
    return get(key).flatMap(value -> problems.choice(value, quoted(key), allowed));
  }

  public Optional<Boolean> flag(String key) {
    return choice(key, List.of("true", "false")).map(Boolean::valueOf);
  }

  public List<Yaml> items(String key) {
    return get(key).map(value -> problems.items(value, quoted(key))).orElse(List.of());
  }

  public List<Yaml.Text> texts(String key) {
    return get(key).map(value -> problems.texts(value, quoted(key))).orElse(List.of());
  }

  public List<String> strings(String key) {
    return texts(key).stream().map(Yaml.Text::text).toList();
  }

  /** For a key that takes one value or a list of them. */
  public List<Yaml.Text> oneOrMore(String key) {
    return get(key).orElse(null) instanceof Yaml.Text ? text(key).stream().toList() : texts(key);
  }

  public Optional<Fields> object(String key, Keys inner) {
    return get(key).flatMap(value -> of(value, inner, problems));
  }

  public List<Fields> objects(String key, Keys inner) {
    return items(key).stream().flatMap(item -> of(item, inner, problems).stream()).toList();
  }

  public List<Yaml.Entry> entries(String key) {
    return get(key).map(value -> problems.entries(value, quoted(key))).orElse(List.of());
  }

  /** Reports each of these keys that is set; the reason completes "'key' ...". */
  public void forbid(List<String> forbidden, String reason) {
    forbidden.forEach(key -> forbid(key, reason));
  }

  public void forbid(String key, String reason) {
    Yaml.Entry entry = entries.get(key.toLowerCase(Locale.ROOT));
    if (entry != null && get(key).isPresent()) {
      problems.invalid(entry.location(), quoted(key) + " " + reason, "Remove it.");
    }
  }

  /** Reports each of these keys that has no value, where that must not pass for its absence. */
  public void forbidEmpty(List<String> checked, String remedy) {
    for (String key : checked) {
      Yaml.Entry entry = entries.get(key);
      if (entry != null && entry.value() instanceof Yaml.Null) {
        problems.invalid(entry.location(), quoted(key) + " is empty", remedy);
      }
    }
  }

  private void add(Yaml.Entry entry) {
    String key = entry.key().toLowerCase(Locale.ROOT);

    if (entries.putIfAbsent(key, entry) != null) {
      problems.invalid(entry.location(), quoted(key) + " is set twice", "Set it once.");

    } else if (!keys.known().contains(key) && !keys.known().contains(entry.key())) {
      String nearest = Suggestions.nearest(key, keys.known()).orElseThrow();
      misspelt.add(nearest);
      problems.invalid(
          entry.location(),
          "%s is not a key of %s".formatted(quoted(entry.key()), keys.owner()),
          "Did you mean %s?".formatted(quoted(nearest)));
    }
  }

  private static String quoted(String key) {
    return "'" + key + "'";
  }
}
