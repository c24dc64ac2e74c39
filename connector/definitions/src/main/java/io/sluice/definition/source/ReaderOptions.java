package io.sluice.definition.source;

import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.error.Suggestions;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A source's reader options, with the line and the spelling of each. Errors repeat no value. */
final class ReaderOptions {
  private final Map<String, String> values = new TreeMap<>();
  private final Map<String, Yaml.Text> keys = new HashMap<>();
  private final Location source;
  private final Problems problems;

  ReaderOptions(Fields source, Map<String, String> options, Problems problems) {
    this.source = source.location();
    this.problems = problems;
    Stream.of("reader_kwargs", "reader_methods")
        .forEach(key -> source.get(key).ifPresent(this::findKeys));
    options.forEach(
        (key, value) -> {
          if (values.put(lower(key), value) != null) {
            invalid(key, "'%s' is set twice".formatted(key), "Set it once.");
          }
        });
  }

  /** Under lower-case keys. */
  Map<String, String> values() {
    return Collections.unmodifiableMap(values);
  }

  /** For a library that may mind the case of its keys. */
  Map<String, String> asTyped() {
    return values.entrySet().stream()
        .collect(Collectors.toMap(option -> spelling(option.getKey()), Map.Entry::getValue));
  }

  String spelling(String key) {
    return Optional.ofNullable(keys.get(lower(key))).map(Yaml.Text::text).orElse(key);
  }

  Optional<String> get(String key) {
    return Optional.ofNullable(values.get(lower(key)));
  }

  List<String> given(List<String> among) {
    return among.stream().filter(key -> get(key).isPresent()).toList();
  }

  /** The one of these that is set. A misspelling of one is reported as that, not as its absence. */
  Optional<String> requireOne(List<String> among, String remedy) {
    List<String> given = given(among);
    if (given.size() > 1) {
      invalid(
          given.get(1),
          "both %s and %s are set".formatted(given.get(0), given.get(1)),
          "Keep one of them.");
    } else if (given.isEmpty()
        && values.keySet().stream().allMatch(key -> Suggestions.slipFor(key, among).isEmpty())) {
      problems.invalid(source, "reader_kwargs has no " + String.join(" or ", among), remedy);
    } else if (given.size() == 1 && get(given.get(0)).orElseThrow().isBlank()) {
      invalid(given.get(0), "'%s' is empty".formatted(given.get(0)), remedy);
      return Optional.empty();
    }
    return given.stream().findFirst();
  }

  /** The reason completes "'key' ...". */
  void forbid(List<String> forbidden, String reason) {
    given(forbidden).forEach(key -> invalid(key, "'%s' %s".formatted(key, reason), "Remove it."));
  }

  /** Each of these that is set must match the pattern, ignoring case. */
  void require(List<String> checked, String pattern, String accepts) {
    for (String key : given(checked)) {
      if (!get(key).orElseThrow().matches("(?is)" + pattern)) {
        invalid(
            key,
            "'%s' has a value that it cannot take".formatted(key),
            "It takes %s.".formatted(accepts));
      }
    }
  }

  void invalid(String key, String description, String remedy) {
    problems.invalid(
        Optional.ofNullable(keys.get(lower(key))).map(Yaml.Text::location).orElse(source),
        description,
        remedy);
  }

  void unknown(String key, String format, String meant) {
    invalid(
        key,
        "'%s' is not an option of format %s".formatted(spelling(key), format),
        "Did you mean '%s'?".formatted(meant));
  }

  /** A key is that of a map, or the first argument of a call. */
  private void findKeys(Yaml value) {
    if (value instanceof Yaml.Mapping map) {
      for (Yaml.Entry entry : map.entries()) {
        keys.putIfAbsent(lower(entry.key()), new Yaml.Text(entry.key(), entry.location()));
        findKeys(entry.value());
      }
    } else if (value instanceof Yaml.Sequence list && !list.items().isEmpty()) {
      if (list.items().get(0) instanceof Yaml.Text key) {
        keys.putIfAbsent(lower(key.text()), key);
      }
      list.items().forEach(this::findKeys);
    }
  }

  private static String lower(String key) {
    return key.toLowerCase(Locale.ROOT);
  }
}
