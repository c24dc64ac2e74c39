package io.sluice.expr.python;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Column methods that are one SQL template each. A line is {@code signature -> SQL}, where {@code
 * {}} is the column, {@code {p}} a parameter whose string is a value, and {@code {@p}} one whose
 * string names a column. The words in angle brackets are the marks of {@link ColumnSql}.
 */
final class MethodTable {
  private static final Pattern PLACE = Pattern.compile("\\{(@?)(\\w*)}");

  private final Map<String, Template> templates = new TreeMap<>();

  private record Template(Python.Call signature, String sql) {}

  MethodTable(String lines) {
    for (String line : lines.lines().toList()) {
      String[] sides = line.split(" -> ", 2);
      Python.Call signature = (Python.Call) PythonParser.parse(sides[0]);
      String sql =
          sides[1]
              .replace("<window>", ColumnSql.WINDOW)
              .replace("<running>", ColumnSql.RUNNING_WINDOW)
              .replace("<ordered>", ColumnSql.ORDERED_WINDOW)
              .replace("<count distinct>", ColumnSql.COUNT_DISTINCT);
      templates.put(ColumnTranslator.path(signature.function()), new Template(signature, sql));
    }
  }

  Set<String> names() {
    return templates.keySet();
  }

  Optional<ColumnSql> translate(
      String name, ColumnSql owner, Arguments arguments, ColumnTranslator translator) {
    Template template = templates.get(name);
    if (template == null) {
      return Optional.empty();
    }
    Map<String, Python> given = new HashMap<>();
    for (Python parameter : template.signature().arguments()) {
      String key = ColumnTranslator.path(parameter);
      given.put(key, arguments.required(key));
    }
    Map<String, Python> defaults = template.signature().named();
    defaults.forEach((key, byDefault) -> given.put(key, arguments.optional(key).orElse(byDefault)));
    // Each is translated once, however often the template has it.
    Map<String, ColumnSql> parts = new LinkedHashMap<>(Map.of("", owner));
    StringBuilder sql = new StringBuilder();
    Matcher place = PLACE.matcher(template.sql());
    while (place.find()) {
      ColumnSql part = parts.get(place.group(2));
      if (part == null) {
        Python value = Objects.requireNonNull(given.get(place.group(2)));
        part =
            place.group(1).isEmpty()
                ? translator.value(value)
                : translator.column(value, owner.api());
        parts.put(place.group(2), part);
      }
      place.appendReplacement(sql, Matcher.quoteReplacement(part.marked()));
    }
    place.appendTail(sql);
    ColumnSql result = ColumnSql.of(sql.toString(), owner.api(), List.copyOf(parts.values()));
    return Optional.of(
        template.sql().contains(ColumnSql.WINDOW) ? result.readingRows(false) : result);
  }
}
