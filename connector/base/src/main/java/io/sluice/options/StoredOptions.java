package io.sluice.options;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.sluice.spec.Expectation;
import io.sluice.spec.OptionTrait;
import io.sluice.spec.Purpose;
import io.sluice.spec.SinkOptions;
import io.sluice.stored.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The sink options that a table keeps among its properties, and that bind every write to it. */
public final class StoredOptions {

  private StoredOptions() {}

  /** Credentials never are. */
  public static boolean isStorable(String key) {
    return (OptionTrait.STORED_FOR_ROWS.covers(key) || OptionTrait.STORED_FOR_TABLE.covers(key))
        && !key.matches("(?i)(.*\\.)?(quarantine|writer_kwargs)\\.d?fs\\..*");
  }

  /** Those among a table's properties. */
  public static Map<String, String> in(Map<String, String> properties) {
    return select(properties, StoredOptions::isStorable);
  }

  /** Those that bind a write of this purpose. */
  public static Map<String, String> binding(Map<String, String> stored, Purpose purpose) {
    return select(
        stored,
        key ->
            purpose != Purpose.DEFINE
                && (purpose != Purpose.DELETE || OptionTrait.STORED_FOR_TABLE.covers(key)));
  }

  /** Whether any of them judges or routes rows. */
  public static boolean governsRows(Map<String, String> stored) {
    return stored.keySet().stream().anyMatch(OptionTrait.STORED_FOR_ROWS::covers);
  }

  /** Whether they make every write name its owner. */
  public static boolean shares(Map<String, String> stored) {
    Map<String, String> options = in(stored);
    return Boolean.parseBoolean(
        options
            .getOrDefault(
                SinkOptions.SHARED.key(),
                Boolean.toString(options.containsKey(SinkOptions.WRITER_COLUMN.key())))
            .strip());
  }

  /** A write may repeat a stored option and add rules, but it cannot change one. */
  static void bind(OptionValues values, Map<String, String> stored) {
    stored.forEach(
        (key, value) -> {
          Optional<String> given = values.text(key);
          if (given.isEmpty()) {
            values.addStored(key, value);
          } else if (SinkOptions.EXPECTATIONS.match(key).isPresent()) {
            ArrayNode rules = Json.array();
            Stream.of(new OptionValues(stored, "", values.refusals()), values)
                .flatMap(each -> new JsonOption(each, SinkOptions.EXPECTATIONS).entries().stream())
                .distinct()
                .forEach(rules::add);
            values.replace(key, rules.toString());
          } else if (!isSame(key, given.get().strip(), value.strip())) {
            throw values.conflict(
                "the table stores option '%s' as '%s', but the write sets it to '%s'"
                    .formatted(key, value, given.get()),
                "Leave it out of the write, or change it with ALTER TABLE ... SET TBLPROPERTIES.");
          }
        });
  }

  /** All sinks follow one verdict, so a further sink's rules must be the write's already. */
  static void bindFurther(OptionValues entry, Map<String, String> stored, List<Expectation> rules) {
    for (Expectation rule :
        new ExpectationParser(new OptionValues(stored, "", entry.refusals())).parse()) {
      if (!rules.contains(rule)) {
        throw entry.conflict(
            "it stores the rule '%s' (%s: %s), which the write lacks"
                .formatted(rule.name(), rule.action().label(), rule.sql()),
            "Add the rule to the write, where it applies to every sink, or make this table the"
                + " write's own target.");
      }
    }
    bind(
        entry,
        select(
            stored,
            key -> !OptionTrait.RULE.covers(key) && SinkOptions.QUARANTINE.match(key).isEmpty()));
  }

  private static boolean isSame(String key, String given, String stored) {
    return OptionTrait.STORED_FOR_TABLE.covers(key)
        ? given.equalsIgnoreCase(stored)
        : given.equals(stored);
  }

  private static Map<String, String> select(Map<String, String> options, Predicate<String> wanted) {
    Map<String, String> selected = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    selected.putAll(options);
    selected.keySet().removeIf(wanted.negate());
    return selected;
  }
}
