package io.sluice.spec;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One option, declared once for parsing, errors and the reference page.
 *
 * @param key may hold one placeholder such as {@code <name>}, which makes it a family of keys
 * @param accepts the values it takes, as an error or the docs say it
 * @param parser gives no value for text that the option cannot take
 * @param defaultText how the docs describe the default
 */
public record Option<T>(
    String key,
    String accepts,
    List<String> choices,
    Function<String, Optional<T>> parser,
    Optional<T> defaultValue,
    String defaultText,
    String description,
    List<OptionTrait> traits) {

  private static final Pattern PLACEHOLDER = Pattern.compile("<[a-z]+>");

  static Option<String> ofText(String key, String accepts) {
    return of(
        key, accepts, List.of(), text -> text.isBlank() ? Optional.empty() : Optional.of(text));
  }

  /** Text that may be empty. */
  public static Option<String> ofAnyText(String key) {
    return of(key, "text", List.of(), Optional::of);
  }

  static Option<Boolean> ofBoolean(String key) {
    return ofChoice(key, List.of("true", "false"), Boolean::valueOf);
  }

  static Option<Long> ofCount(String key) {
    return of(key, "a whole number, 0 or more", List.of(), Option::parseCount);
  }

  static <E extends Enum<E>> Option<E> ofEnum(String key, Class<E> type) {
    List<String> names =
        Arrays.stream(type.getEnumConstants()).map(value -> lower(value.name())).toList();
    return ofChoice(key, names, name -> Enum.valueOf(type, name.toUpperCase(Locale.ROOT)));
  }

  static <T> Option<T> ofChoice(String key, List<String> choices, Function<String, T> convert) {
    return of(
        key,
        String.join(", ", choices),
        choices,
        text -> Optional.of(lower(text.strip())).filter(choices::contains).map(convert));
  }

  static <T> Option<T> of(
      String key, String accepts, List<String> choices, Function<String, Optional<T>> parser) {
    return new Option<>(key, accepts, choices, parser, Optional.empty(), "", "", List.of());
  }

  Option<T> withDefault(T value) {
    return new Option<>(
        key,
        accepts,
        choices,
        parser,
        Optional.of(value),
        "`" + lower(value.toString()) + "`",
        description,
        traits);
  }

  /** For a default that is worked out at the time of the write. */
  Option<T> defaultingTo(String text) {
    return new Option<>(key, accepts, choices, parser, defaultValue, text, description, traits);
  }

  Option<T> describedAs(String text) {
    return new Option<>(key, accepts, choices, parser, defaultValue, defaultText, text, traits);
  }

  Option<T> with(OptionTrait... own) {
    return new Option<>(
        key, accepts, choices, parser, defaultValue, defaultText, description, List.of(own));
  }

  boolean has(OptionTrait trait) {
    return traits.stream().anyMatch(own -> own.implies(trait));
  }

  /** What a given key has in the placeholder's place, in its own case; "" for a plain key. */
  public Optional<String> match(String given) {
    int before = key.indexOf('<'); // No pattern: a large pipeline asks millions of times.
    if (before < 0) {
      return key.equalsIgnoreCase(given) ? Optional.of("") : Optional.empty();
    }
    int end = key.indexOf('>') + 1;
    int after = key.length() - end;
    boolean matches =
        given.length() > before + after
            && given.regionMatches(true, 0, key, 0, before)
            && given.regionMatches(true, given.length() - after, key, end, after);
    return matches
        ? Optional.of(given.substring(before, given.length() - after))
        : Optional.empty();
  }

  /** The key with its placeholder, if it has one, filled in. */
  public String keyFor(String name) {
    return PLACEHOLDER.matcher(key).replaceFirst(Matcher.quoteReplacement(name));
  }

  private static Optional<Long> parseCount(String text) {
    try {
      return Optional.of(Long.parseLong(text.strip())).filter(count -> count >= 0);
    } catch (NumberFormatException notANumber) {
      return Optional.empty();
    }
  }

  private static String lower(String text) {
    return text.toLowerCase(Locale.ROOT);
  }
}
