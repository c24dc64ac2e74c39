package io.sluice.options;

import io.sluice.error.Limit;
import io.sluice.name.Names;
import io.sluice.spec.Option;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads an option that lists columns: comma-separated, where backticks quote a name, or as JSON.
 */
final class ColumnList {
  private static final Pattern NAME =
      Pattern.compile("\\s*+(`(?:[^`]|``)++`|[^`,]*[^`,\\s])\\s*+(,|$)");

  private ColumnList() {}

  static List<String> parse(OptionValues values, Option<String> option) {
    String text = values.given(option).orElse("").strip();
    JsonOption json = new JsonOption(values, option);
    List<String> names = new ArrayList<>();
    if (text.startsWith("[")) {
      json.entries()
          .forEach(entry -> names.add(Names.unquoted(json.text(entry, "a column's name"))));
    } else {
      Matcher name = NAME.matcher(text);
      for (int from = 0; from < text.length(); from = name.end()) {
        if (!name.region(from, text.length()).lookingAt()) {
          throw json.invalid("'%s' is not a list of names".formatted(text));
        }
        names.add(Names.unquoted(name.group(1)));
      }
    }
    Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (String name : names) {
      if (!seen.add(name)) {
        throw json.invalid("'%s' is listed twice".formatted(name));
      }
    }
    values.require(Limit.COLUMNS, names.size(), option.key());
    return List.copyOf(names);
  }
}
