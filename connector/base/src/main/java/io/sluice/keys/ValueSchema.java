package io.sluice.keys;

import java.util.List;

/** The values that a key of the native YAML takes, as its JSON Schema tells an editor. */
public sealed interface ValueSchema {
  /** A value with no parts that are declared. */
  enum Plain implements ValueSchema {
    TEXT,
    FLAG,
    ANYTHING
  }

  /** One of these, in any case. */
  record Word(List<String> words) implements ValueSchema {}

  /** A list. */
  record ListOf(ValueSchema item) implements ValueSchema {}

  /** A map whose keys are the user's own words. */
  record MapOf(ValueSchema value) implements ValueSchema {}

  /** A declared object. It goes by its id, because objects may hold each other. */
  record Named(String id) implements ValueSchema {}

  /** Any one of several forms. */
  record Either(List<ValueSchema> forms) implements ValueSchema {}

  static ValueSchema word(String... words) {
    return new Word(List.of(words));
  }

  static ValueSchema object(String id) {
    return new Named(id);
  }

  static ValueSchema objects(String id) {
    return new ListOf(new Named(id));
  }

  static ValueSchema either(ValueSchema... forms) {
    return new Either(List.of(forms));
  }
}
