package io.sluice.frontend.plumber;

import io.sluice.definition.yaml.LoadBudget;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.expr.python.Python;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.stream.Stream;

/** Changes to the YAML of a Lakehouse Plumber project, which keep each value's line. */
final class PlumberValues {
  private PlumberValues() {}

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

  /**
   * Plumber pastes SQL into a Python string that is not raw, so Python reads its backslashes before
   * Spark does. A secret's value never goes through that.
   */
  static Yaml.Text pasted(Yaml.Text sql) {
    return sql.isSecret() ? sql : sql.withText(Python.unescaped(sql.text()));
  }

  static Optional<Yaml> pasted(Optional<Yaml> sql) {
    return sql.map(value -> value.mapTexts(PlumberValues::pasted));
  }

  /** Text that is put together from several values, and is a secret if one of them is. */
  static Yaml.Text derived(String text, Location location, List<Yaml.Text> parts) {
    return parts.stream().anyMatch(part -> part.isSecret())
        ? new Yaml.Text(text, location, Yaml.Trait.STRING, Yaml.Trait.SECRET)
        : new Yaml.Text(text, location, Yaml.Trait.STRING);
  }
}
