package io.sluice.definition.yaml;

import io.sluice.error.Location;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** Puts together a map of the native format, for something that a user wrote in other words. */
public final class MappingBuilder {
  private final List<Yaml.Entry> entries = new ArrayList<>();
  private final Location location;

  /** Errors about the map, and about values with no line of their own, point at the location. */
  public MappingBuilder(Location location) {
    this.location = location;
  }

  /** A transformer of one step. */
  public static Yaml transformer(Yaml.Text sql) {
    return new MappingBuilder(sql.location())
        .put("nodes", List.of(new MappingBuilder(sql.location()).put("expr", sql).build()))
        .build();
  }

  /** An entry of {@code expectations}. */
  public static Yaml rule(Yaml.Text name, Yaml.Text condition, String action) {
    return new MappingBuilder(name.location())
        .put("name", name)
        .put("expr", condition)
        .put("action", action)
        .build();
  }

  public MappingBuilder put(String key, Yaml value) {
    entries.add(new Yaml.Entry(key, value.location(), value));
    return this;
  }

  public MappingBuilder put(String key, String text) {
    return put(key, new Yaml.Text(text, location));
  }

  /** An empty list is left out. */
  public MappingBuilder put(String key, List<? extends Yaml> items) {
    return items.isEmpty()
        ? this
        : put(key, new Yaml.Sequence(List.copyOf(items), items.get(0).location()));
  }

  public MappingBuilder put(String key, Optional<? extends Yaml> value) {
    value.ifPresent(given -> put(key, given));
    return this;
  }

  /** A list of texts; an empty one is left out. */
  public MappingBuilder putTexts(String key, Collection<String> texts) {
    return put(key, texts.stream().map(text -> new Yaml.Text(text, location)).toList());
  }

  public MappingBuilder putMap(String key, Collection<Yaml.Entry> inner) {
    return put(key, new Yaml.Mapping(List.copyOf(inner), location));
  }

  public MappingBuilder putAll(List<Yaml.Entry> others) {
    entries.addAll(others);
    return this;
  }

  public Yaml.Mapping build() {
    return new Yaml.Mapping(List.copyOf(entries), location);
  }
}
