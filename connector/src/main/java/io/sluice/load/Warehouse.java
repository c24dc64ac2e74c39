package io.sluice.load;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Gives each table name its folder: table {@code a.b} lives in {@code <warehouse>/a/b}. */
record Warehouse(Path folder, Problems problems) {
  // No dot or separator, so that no name can leave the warehouse.
  private static final Pattern PART = Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{N}_ -]*");
  private static final Set<String> OWN_CATALOGS = Set.of("pipeline", "spark_catalog");

  Optional<String> locate(
      Yaml.Text table, Optional<Yaml.Text> schema, Optional<Yaml.Text> catalog) {
    List<String> parts = new ArrayList<>(parts(table));
    if (parts.isEmpty()
        || !qualify(parts, 2, "schema_name", schema)
        || !qualify(parts, 3, "catalog_name", catalog)) {
      return Optional.empty();
    }
    if (parts.size() > 3) {
      problems.invalid(
          table.location(),
          "table name '%s' has more than three parts".formatted(table.text()),
          "Write table, schema.table or catalog.schema.table.");
      return Optional.empty();
    }
    if (parts.size() == 3 && OWN_CATALOGS.contains(parts.get(0))) {
      parts.remove(0);
    }
    return Optional.of(folder.resolve(String.join("/", parts)).toString());
  }

  /** Makes the qualifier the given part, counted from the right, unless the name disagrees. */
  private boolean qualify(List<String> parts, int level, String key, Optional<Yaml.Text> given) {
    if (given.isEmpty()) {
      return true;
    }
    List<String> qualifier = parts(given.get());
    if (qualifier.size() == 1 && parts.size() == level - 1) {
      parts.add(0, qualifier.get(0));
    }
    boolean fits =
        parts.size() >= level && qualifier.equals(List.of(parts.get(parts.size() - level)));
    if (!fits && !qualifier.isEmpty()) {
      problems.invalid(
          given.get().location(),
          "%s '%s' does not fit table '%s'"
              .formatted(key, given.get().text(), String.join(".", parts)),
          "Name the catalog, the schema and the table once each; a catalog needs a schema.");
    }
    return fits;
  }

  /** In lower case, because Spark's table names ignore case. Empty if the name is refused. */
  private List<String> parts(Yaml.Text name) {
    List<String> parts =
        List.of(name.text().toLowerCase(Locale.ROOT).split("\\.", -1)).stream()
            .map(part -> part.replaceFirst("^`(.*)`$", "$1"))
            .toList();
    if (parts.stream().allMatch(part -> PART.matcher(part).matches())) {
      return parts;
    }
    problems.invalid(
        name.location(),
        "'%s' cannot name a table".formatted(name.text()),
        "Use letters, digits, '_' and '-' between the dots, or give a folder with 'path'.");
    return List.of();
  }
}
