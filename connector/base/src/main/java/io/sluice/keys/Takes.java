package io.sluice.keys;

import java.util.List;

/** The values that a key of the native YAML takes, as its JSON Schema tells an editor. */
public sealed interface Takes {
  /** A value with no parts that are declared. */
  enum Plain implements Takes {
    TEXT,
    FLAG,
    ANYTHING
  }

  /** One of these, in any case. */
  record Word(List<String> words) implements Takes {}

  /** A list. */
  record ListOf(Takes item) implements Takes {}

  /** A map whose keys are the user's own words. */
  record MapOf(Takes value) implements Takes {}

  /** A declared object. It goes by its id, because objects may hold each other. */
  record Named(String id) implements Takes {}

  /** Any one of several forms. */
  record Either(List<Takes> forms) implements Takes {}

  static Takes word(String... words) {
    return new Word(List.of(words));
  }

  static Takes object(String id) {
    return new Named(id);
  }

  static Takes objects(String id) {
    return new ListOf(new Named(id));
  }

  static Takes either(Takes... forms) {
    return new Either(List.of(forms));
  }
}
