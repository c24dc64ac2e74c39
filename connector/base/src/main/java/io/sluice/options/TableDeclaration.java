package io.sluice.options;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.spec.KafkaOptions;
import io.sluice.spec.Option;
import io.sluice.spec.OptionTrait;
import io.sluice.spec.SinkOptions;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Sorts what {@code CREATE TABLE} and {@code ALTER TABLE} say into the options of a write. */
public final class TableDeclaration {
  /** No table is a topic, so one may have properties of its own with those names. */
  private static final List<Option<?>> OPTIONS =
      SinkOptions.ALL.stream().filter(option -> !KafkaOptions.ALL.contains(option)).toList();

  /** First words of stored options whose misspelling would leave a table unguarded. */
  private static final List<String> GUARDS =
      List.of(
          "share",
          "shared",
          "expect",
          "expects",
          "expectations",
          "expect_or_drop",
          "expect_or_quarantine",
          "expect_or_fail",
          "merge_cdc_options",
          "quarantine");

  private TableDeclaration() {}

  /** Whether a write's option means something to Sluice alone, or is a misspelling of one. */
  public static boolean isOwnOption(String key) {
    return (OptionValues.isAmong(key, OPTIONS) && !OptionTrait.DELTAS_OWN.covers(key))
        || resemblesGuard(key);
  }

  /**
   * The options of the write that defines a table.
   *
   * @param options stored like properties if {@code storesOptions}, as SQL's are
   * @param hasQuery whether there is a write to which the options that cannot be stored can apply
   */
  public static Map<String, String> asWrite(
      Refusals refusals,
      Map<String, String> properties,
      Map<String, String> options,
      boolean storesOptions,
      boolean hasQuery) {
    Map<String, String> write = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    Map<String, String> stored = new HashMap<>();
    BiConsumer<String, String> sort =
        (key, value) -> (hasQuery && isOfOneWrite(key) ? write : stored).put(key, value);
    properties.forEach(sort);
    options.forEach(
        (key, value) -> {
          if (storesOptions) {
            new OptionValues(Map.of(), "", refusals).requireKnown("", key, OPTIONS);
          }
          if (storesOptions && stored.getOrDefault(key, value).equals(value)) {
            sort.accept(key, value);
          } else {
            write.put(key, value);
          }
        });
    check(refusals, stored);
    stored.forEach((key, value) -> write.put(SinkOptions.PROPERTY.keyFor(key), value));
    return write;
  }

  /** Refuses a property that looks like an option but would bind no write. No value is shown. */
  public static void check(Refusals refusals, Map<String, String> properties) {
    OptionValues values = new OptionValues(properties, "", refusals);
    for (String key : properties.keySet()) {
      if (isOfOneWrite(key)) {
        throw refusals.of(
            ErrorCode.OPTION_INVALID,
            "option '%s' belongs to one write, and cannot be stored with a table".formatted(key),
            "Give it to the write, as in INSERT INTO t WITH ('%s' = ...).".formatted(key));
      }
      if (resemblesGuard(key)) {
        values.requireKnown("", key, OPTIONS);
      }
    }
    OptionValues quarantine =
        new OptionValues(values.family(SinkOptions.QUARANTINE), "quarantine.", refusals);
    String path = quarantine.text(SinkOptions.PATH.key()).orElse("");
    String methods = quarantine.text(SinkOptions.WRITER_METHODS.key()).orElse("");
    if (!new Refusals(path).target().equals(path) || methods.matches("(?is).*\"d?fs\\..*")) {
      throw refusals.of(
          ErrorCode.OPTION_INVALID,
          "the quarantine's options hold a credential, which cannot be stored",
          "Put it into the session's fs.* settings.");
    }
    if (TableNames.parse(quarantine)
        .filter(name -> name.parts().size() + (name.catalog().isPresent() ? 1 : 0) < 3)
        .isPresent()) {
      throw quarantine.invalid(
          SinkOptions.TABLE_NAME,
          "the name would mean another table in each session",
          "Write it as catalog.schema.table.");
    }
  }

  private static boolean isOfOneWrite(String key) {
    return OptionValues.isAmong(key, OPTIONS)
        && !StoredOptions.isStorable(key)
        && SinkOptions.DELTA_PROPERTY.match(key).isEmpty();
  }

  private static boolean resemblesGuard(String key) {
    String word = key.split("\\.", 2)[0].toLowerCase(Locale.ROOT);
    return word.startsWith("expect_or")
        || GUARDS.stream()
            .anyMatch(
                guard ->
                    LevenshteinDistance.getDefaultInstance().apply(word, guard)
                        <= (guard.length() > 7 ? 2 : 0));
  }
}
