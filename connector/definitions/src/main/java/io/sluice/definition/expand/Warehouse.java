package io.sluice.definition.expand;

import io.sluice.definition.Definition;
import io.sluice.definition.yaml.DefinitionPaths;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.pipeline.DatasetNames;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Gives each table name its folder: table {@code a.b} lives in {@code <warehouse>/a/b}. */
public record Warehouse(Path folder, DatasetNames.Qualifiers qualifiers, Problems problems) {
  public static Warehouse of(Path folder, Definition definition, Problems problems) {
    Function<Optional<Yaml.Text>, Optional<String>> qualifier =
        given -> given.map(name -> String.join("_", parts(name, problems)));
    return new Warehouse(
        folder,
        new DatasetNames.Qualifiers(
            qualifier.apply(definition.catalog()), qualifier.apply(definition.schema())),
        problems);
  }

  public Optional<String> locate(
      Yaml.Text table, Optional<Yaml.Text> schema, Optional<Yaml.Text> catalog) {
    return name(table, schema, catalog).map(this::locate);
  }

  public String locate(List<String> name) {
    return folder.resolve(String.join("/", qualifiers.foldersOf(name))).toString();
  }

  /** The parts that the user gave. */
  public Optional<List<String>> name(
      Yaml.Text table, Optional<Yaml.Text> schema, Optional<Yaml.Text> catalog) {
    List<String> parts = new ArrayList<>(parts(table, problems));
    if (parts.size() == 1 && schema.isEmpty() && catalog.isPresent()) {
      qualifiers.schema().ifPresent(usual -> parts.add(0, usual));
    }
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
    return Optional.of(parts);
  }

  /** Makes the qualifier the given part, counted from the right, unless the name disagrees. */
  private boolean qualify(List<String> parts, int level, String key, Optional<Yaml.Text> given) {
    if (given.isEmpty()) {
      return true;
    }
    List<String> qualifier = parts(given.get(), problems);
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
  private static List<String> parts(Yaml.Text name, Problems problems) {
    if (DefinitionPaths.pathOf(name, problems).isEmpty()) {
      return List.of();
    }
    List<String> parts =
        Stream.of(name.text().toLowerCase(Locale.ROOT).split("\\.", -1))
            .map(part -> part.replaceFirst("^`(.*)`$", "$1"))
            .toList();
    if (parts.stream().allMatch(DatasetNames::isPart)) {
      return parts;
    }
    problems.invalid(
        name.location(),
        "'%s' cannot name a table".formatted(name.text()),
        "Use letters, digits, '_' and '-' between the dots, or give a folder with 'path'.");
    return List.of();
  }
}
