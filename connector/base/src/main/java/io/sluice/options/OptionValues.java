package io.sluice.options;

import io.sluice.error.ErrorCode;
import io.sluice.error.Limit;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusable;
import io.sluice.error.Refusals;
import io.sluice.error.Suggestions;
import io.sluice.spec.Option;
import io.sluice.spec.SinkOptions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** The options that a user gave, under case-insensitive keys, read through their declarations. */
public final class OptionValues implements Refusable {
  private static final int LONGEST_KEY = 200;

  private final Map<String, String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Set<String> fromTable = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private final String prefix;
  private final Refusals refusals;

  /** The prefix is what the user wrote before each key, for errors. */
  OptionValues(Map<String, String> given, String prefix, Refusals refusals) {
    this.prefix = prefix;
    this.refusals = refusals;
    given.forEach(this::add);
  }

  @Override
  public Refusals refusals() {
    return refusals;
  }

  /** One key may arrive by several ways, which must agree. */
  void add(String key, @Nullable String value) {
    if (value == null) {
      throw refusals.of(
          ErrorCode.OPTION_INVALID,
          "option '%s%s' is null".formatted(prefix, key),
          "Give it a value, or leave it out.");
    }
    require(Limit.TEXT, Math.max(key.length(), value.length()), key);
    if (key.equalsIgnoreCase(SinkOptions.PATH.key())
        || key.equalsIgnoreCase(SinkOptions.TABLE_NAME.key())) {
      require(Limit.PATH, value.length(), key);
    }
    String earlier = values.putIfAbsent(key, value);
    require(Limit.OPTIONS, values.size(), key);
    if (earlier != null && !earlier.equals(value)) {
      throw refusals.of(
          ErrorCode.OPTION_CONFLICT,
          "option '%s%s' is set twice, to different values".formatted(prefix, key),
          "Set it once.");
    }
  }

  /** Refuses an amount past the limit, in the name of the option that has it. */
  void require(Limit limit, long amount, String key) {
    if (amount > limit.most()) {
      throw refusals.of(
          ErrorCode.OPTION_INVALID,
          "in option '%s%s', %s"
              .formatted(prefix, StringUtils.abbreviate(key, LONGEST_KEY), limit.problem()),
          limit.remedy());
    }
  }

  void addDefault(String key, String value) {
    values.putIfAbsent(key, value);
  }

  void replace(String key, String value) {
    values.put(key, value);
  }

  /** The value as it was typed. */
  Optional<String> text(String key) {
    return Optional.ofNullable(values.get(key));
  }

  void addStored(String key, String value) {
    add(key, value);
    fromTable.add(key);
  }

  /** Whether the write sets it, and not only its table. */
  boolean isOwn(String key) {
    return has(key) && !fromTable.contains(key);
  }

  boolean has(String key) {
    return values.containsKey(key);
  }

  /** Refuses the first of these options that is set, as one that conflicts with another. */
  void forbid(List<Option<?>> options, String problem, String remedy) {
    refuse(options, ErrorCode.OPTION_CONFLICT, problem, remedy);
  }

  /** Refuses the first of these options that is set. The problem follows the option's name. */
  void refuse(List<Option<?>> options, ErrorCode code, String problem, String remedy) {
    refuseKeys(key -> isAmong(key, options), code, problem, remedy);
  }

  void refuseAllBut(List<Option<?>> options, ErrorCode code, String problem, String remedy) {
    refuseKeys(key -> !isAmong(key, options), code, problem, remedy);
  }

  private void refuseKeys(
      Predicate<String> refused, ErrorCode code, String problem, String remedy) {
    for (String key : values.keySet()) {
      if (refused.test(key)) {
        // Spark's own keys for these calls would mean nothing to the user.
        String shown =
            switch (key) {
              case "__partition_columns" -> "partitionBy";
              case "__clustering_columns" -> "clusterBy";
              default -> "option '%s%s'".formatted(prefix, key);
            };
        throw refusals.of(code, shown + " " + problem, remedy);
      }
    }
  }

  public static boolean isAmong(String key, List<Option<?>> options) {
    for (Option<?> option : options) {
      if (option.match(key).isPresent()) {
        return true;
      }
    }
    return false;
  }

  /** The first of these that is set, among options that are not checked yet. */
  static Optional<String> firstOf(List<Option<?>> keys, Map<String, String> options) {
    return keys.stream()
        .flatMap(
            key ->
                options.entrySet().stream().filter(given -> key.match(given.getKey()).isPresent()))
        .map(Map.Entry::getValue)
        .filter(Objects::nonNull)
        .findFirst();
  }

  /** The value that the user gave, if any. */
  <T> Optional<T> given(Option<T> option) {
    return Optional.ofNullable(values.get(option.key()))
        .map(text -> parse(option, option.key(), text));
  }

  /** For an option that has a default. */
  <T> T valueOf(Option<T> option) {
    return given(option).or(option::defaultValue).orElseThrow();
  }

  /** The members of a family, by what fills its placeholder. */
  <T> Map<String, T> family(Option<T> option) {
    Map<String, T> members = new LinkedHashMap<>();
    values.forEach(
        (key, text) ->
            option.match(key).ifPresent(name -> members.put(name, parse(option, key, text))));
    return members;
  }

  /** The members of a family, by their whole keys. */
  Map<String, String> withWholeKeys(Option<String> option) {
    Map<String, String> members = new LinkedHashMap<>();
    family(option).forEach((name, value) -> members.put(option.keyFor(name), value));
    return members;
  }

  void requireKnown(List<Option<?>> known) {
    values.keySet().forEach(key -> requireKnown("", key, known));
  }

  /** The value of an unknown key is never shown: it may be a secret. */
  void requireKnown(String parent, String key, List<Option<?>> known) {
    if (isAmong(key, known)) {
      return;
    }
    String shown = prefix + parent;
    String firstWord = key.split("\\.", 2)[0].toLowerCase(Locale.ROOT);

    // A family's key without its name is far from the placeholder by edits, yet plainly meant.
    String nearest =
        known.stream()
            .map(Option::key)
            .filter(family -> family.startsWith(firstWord + ".<"))
            .findFirst()
            .or(() -> Suggestions.nearest(key, spellingsLike(key, known)))
            .orElseThrow();
    throw refusals.of(
        ErrorCode.OPTION_UNKNOWN,
        "'%s%s' is not an option".formatted(shown, key),
        "Did you mean '%s%s'? docs/options.md lists them all.".formatted(shown, nearest));
  }

  /** Each known key, with the parts of the given one tried in its placeholder. */
  private static List<String> spellingsLike(String key, List<Option<?>> known) {
    List<String> words = List.of(key.split("\\.", -1));
    List<String> spellings = new ArrayList<>();
    for (Option<?> option : known) {
      spellings.add(option.key());
      for (int from = 1; from < Math.min(words.size(), 3); from++) {
        spellings.add(option.keyFor(String.join(".", words.subList(from, words.size()))));
        spellings.add(option.keyFor(words.get(from)));
      }
    }
    spellings.removeIf(spelling -> spelling.equalsIgnoreCase(key) || spelling.startsWith("__"));
    return spellings;
  }

  PipelineException invalid(Option<?> option, String problem, String remedy) {
    return refusals.of(
        ErrorCode.OPTION_INVALID,
        "in option '%s%s', %s".formatted(prefix, option.key(), problem),
        remedy);
  }

  PipelineException missing(String problem, String remedy) {
    return refusals.of(ErrorCode.OPTION_MISSING, problem, remedy);
  }

  PipelineException unsupported(String problem, String remedy) {
    return refusals.of(ErrorCode.UNSUPPORTED, problem, remedy);
  }

  PipelineException conflict(String problem, String remedy) {
    return refusals.of(ErrorCode.OPTION_CONFLICT, problem, remedy);
  }

  private <T> T parse(Option<T> option, String key, String text) {
    Optional<T> value = option.parser().apply(text);
    if (value.isEmpty()) {
      throw refusals.of(
          ErrorCode.OPTION_INVALID,
          "option '%s%s' cannot be '%s'".formatted(prefix, key, text),
          Suggestions.nearest(text, option.choices())
                  .map("Did you mean '%s'? "::formatted)
                  .orElse("")
              + "It takes %s.".formatted(option.accepts()));
    }
    return value.get();
  }
}
