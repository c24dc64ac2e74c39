package io.sluice.expr.python;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** The arguments of one call, bound as Python binds them: ask for each parameter in its order. */
public final class Arguments {
  private final String function;
  private final List<Python> positional;
  private final Map<String, Python> named;
  private final List<String> parameters = new ArrayList<>();

  public Arguments(String function, List<Python> positional, Map<String, Python> named) {
    this.function = function;
    this.positional = new ArrayList<>(positional);
    this.named = new LinkedHashMap<>(named);
  }

  Arguments(String function, Python.Call call) {
    this(function, call.arguments(), call.named());
  }

  public String function() {
    return function;
  }

  /** The next parameter. None counts as absent. */
  public Optional<Python> optional(String name) {
    return take(name).filter(value -> !value.equals(Python.NONE));
  }

  public Python required(String name) {
    Optional<Python> value = take(name);
    if (value.isEmpty()) {
      String others = named.isEmpty() ? "" : ", and has " + String.join(", ", named.keySet());
      throw new Python.Refusal("%s needs the argument '%s'%s", function, name, others);
    }
    return value.get();
  }

  /** A parameter that can only be given by name. */
  public Optional<Python> keyword(String name) {
    parameters.add(name);
    return Optional.ofNullable(named.remove(name)).filter(value -> !value.equals(Python.NONE));
  }

  public boolean keywordFlag(String name, boolean byDefault) {
    return keyword(name).map(Arguments::flag).orElse(byDefault);
  }

  public String requiredText(String name) {
    return text(required(name));
  }

  /** The items of the next parameter; none if it is absent. */
  public List<Python> optionalItems(String name) {
    return optional(name).map(Arguments::items).orElse(List.of());
  }

  public int optionalCount(String name, int byDefault) {
    return optional(name).map(Arguments::count).orElse(byDefault);
  }

  /** The next parameter as one of these words, of which the first is the default. */
  public String optionalChoice(String name, String... allowed) {
    return optional(name).map(word -> choice(word, allowed)).orElse(allowed[0]);
  }

  /** The remaining arguments without names, with lists spread out. */
  public List<Python> rest() {
    return restAsGiven().stream().flatMap(each -> items(each).stream()).toList();
  }

  public List<Python> restAsGiven() {
    List<Python> rest = List.copyOf(positional);
    positional.clear();
    return rest;
  }

  /** The same as {@link #rest}, or else those given under this name. There must be one. */
  public List<Python> several(String name) {
    List<Python> all = positional.isEmpty() ? items(required(name)) : rest();
    if (all.isEmpty()) {
      throw new Python.Refusal("%s needs at least one item in '%s'", function, name);
    }
    return all;
  }

  public Map<String, Python> restByName() {
    Map<String, Python> rest = new LinkedHashMap<>(named);
    named.clear();
    return rest;
  }

  /** Passes on what was made of the arguments, unless some were not asked for. */
  public <T> T finish(T result) {
    if (!positional.isEmpty()) {
      throw new Python.Refusal(
              "%s is given %d more arguments than it takes", function, positional.size())
          .asGap();
    }
    if (!named.isEmpty()) {
      throw new Python.Refusal(
              "%s has no argument '%s'%s",
              function,
              named.keySet().iterator().next(),
              parameters.isEmpty() ? "" : "; it takes " + String.join(", ", parameters))
          .asGap();
    }
    return result;
  }

  private Optional<Python> take(String name) {
    parameters.add(name);
    if (positional.isEmpty()) {
      return Optional.ofNullable(named.remove(name));
    }
    if (named.containsKey(name)) {
      throw new Python.Refusal("%s is given '%s' twice", function, name);
    }
    return Optional.of(positional.remove(0));
  }

  /** A list's items, or the one value. */
  public static List<Python> items(Python value) {
    return value instanceof Python.Items list ? list.items() : List.of(value);
  }

  public static String text(Python value) {
    if (value instanceof Python.Written written) {
      if (written.scalar().isSecret()) {
        throw new Python.Refusal(
            "a secret can be a value in an expression, but no name or setting");
      }
      return written.scalar().text();
    }
    if (value instanceof Python.Text text) {
      return text.value();
    }
    throw new Python.Refusal("a name or other text is expected, not %s", describe(value));
  }

  public static Map<String, Python> entries(Python value) {
    if (!(value instanceof Python.Dictionary map) || map.keys().isEmpty()) {
      throw new Python.Refusal("a map with at least one key is expected, not %s", describe(value));
    }
    Map<String, Python> entries = new LinkedHashMap<>();
    for (int index = 0; index < map.keys().size(); index++) {
      entries.put(text(map.keys().get(index)), map.values().get(index));
    }
    return entries;
  }

  public static int count(Python value) {
    if (!word(value).matches("\\d{1,9}")) {
      throw new Python.Refusal("a whole number from 0 is expected, not %s", describe(value));
    }
    return Integer.parseInt(word(value));
  }

  public static int positive(Python value) {
    if (count(value) == 0) {
      throw new Python.Refusal("a number from 1 is expected, not 0");
    }
    return count(value);
  }

  public static boolean flag(Python value) {
    if (!word(value).matches("(?i)true|false")) {
      throw new Python.Refusal("true or false is expected, not %s", describe(value));
    }
    return Boolean.parseBoolean(word(value));
  }

  public static String choice(Python value, String... allowed) {
    String word = text(value).toLowerCase(Locale.ROOT);
    if (!List.of(allowed).contains(word)) {
      throw new Python.Refusal("%s is not one of %s", describe(value), String.join(", ", allowed));
    }
    return word;
  }

  /** A YAML scalar as a Long, a Double, a Boolean or a String. */
  public static Object scalar(Python value) {
    if (!(value instanceof Python.Written written)) {
      throw new Python.Refusal("a single value is expected, not %s", describe(value));
    }
    Python.Scalar text = written.scalar();
    if (text.number().isEmpty()) {
      return text.flag().isPresent() ? text.flag().get() : written.plain();
    }
    if (!text.text().matches("[-+]?\\d+")) {
      return Double.valueOf(text.text());
    }
    try {
      return Long.valueOf(text.text());
    } catch (NumberFormatException tooLong) {
      return text.text(); // An id, of which a Double would lose digits.
    }
  }

  private static String word(Python value) {
    if (value instanceof Python.Numeral number) {
      return number.digits();
    }
    if (value instanceof Python.Name name) {
      return name.name();
    }
    return value instanceof Python.Written || value instanceof Python.Text ? text(value) : "";
  }

  private static String describe(Python value) {
    if (value instanceof Python.Items) {
      return "a list";
    }
    if (value instanceof Python.Dictionary) {
      return "this map";
    }
    return word(value).isEmpty() ? "this value" : "'" + word(value) + "'";
  }
}
