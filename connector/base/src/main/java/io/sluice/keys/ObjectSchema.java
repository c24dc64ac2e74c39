package io.sluice.keys;

import java.util.List;

/**
 * One kind of object of the native YAML, declared once for its parser and for the JSON Schema.
 *
 * @param id its name in the schema
 * @param owner as errors call it
 */
public record ObjectSchema(String id, String owner, ObjectKind kind, List<Key> keys) {
  /** One of its keys. */
  public record Key(String name, ValueSchema value, boolean isRequired, String description) {}

  public ObjectSchema(String id, String owner, ObjectKind kind, Key... keys) {
    this(id, owner, kind, List.of(keys));
  }

  public static Key key(String name, ValueSchema value, String description) {
    return new Key(name, value, false, description);
  }

  public static Key required(String name, ValueSchema value, String description) {
    return new Key(name, value, true, description);
  }

  public List<String> names() {
    return keys.stream().map(Key::name).toList();
  }

  /** The fixed values of a key that has some. */
  public List<String> words(String name) {
    return keys.stream()
        .filter(key -> key.name().equals(name))
        .map(key -> ((ValueSchema.Word) key.value()).words())
        .findFirst()
        .orElseThrow();
  }
}
