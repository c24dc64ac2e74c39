package io.sluice.frontend.plumber;

import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.IdleClauses;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.SqlLimits;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.expr.sql.IdentifierClauses;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What the actions of a Lakehouse Plumber project share.
 *
 * @param ignored the keys that only Databricks has a use for
 */
record PlumberContext(
    PlumberFiles files,
    PlumberSubstitutions substitutions,
    PlumberMetadata metadata,
    PlumberPython python,
    PlumberDatasets datasets,
    IdleClauses ignored,
    Problems problems) {
  void ignore(Fields owner, List<String> keys) {
    keys.forEach(key -> owner.get(key).ifPresent(value -> ignored.add(value.location(), key)));
  }

  void invalid(Location location, String description, String remedy) {
    problems.invalid(location, description, remedy);
  }

  /** The query in {@code sql}, or in the file that {@code sql_path} names. */
  Optional<Yaml.Text> query(PlumberAction action, Fields owner) {
    return written(action, owner)
        .map(PlumberValues::pasted)
        .map(
            sql -> {
              SqlLimits.check(sql);
              return sql.withText(IdentifierClauses.folded(sql.text()));
            });
  }

  private Optional<Yaml.Text> written(PlumberAction action, Fields owner) {
    if (!owner.mentions("sql_path")) {
      return owner.requiredText("sql", "Give it a query, or a file with 'sql_path'.");
    }
    owner.forbid("sql", "cannot stand beside 'sql_path'");
    return owner.text("sql_path").flatMap(path -> text(action, path));
  }

  /** A file's text with its tokens in place. */
  Optional<Yaml.Text> text(PlumberAction action, Yaml.Text path) {
    return files
        .text(path)
        .flatMap(
            text -> problems.text(substitutions.applyToFile(text, action::refuse), "the file"));
  }

  /** A YAML or JSON file, likewise. */
  Yaml yaml(PlumberAction action, Yaml.Text path) {
    return files.yaml(path).mapTexts(text -> substitutions.applyToFile(text, action::refuse));
  }

  /** The keys of a part that has a {@code type}, by which they differ. */
  Optional<Map.Entry<String, Fields>> typed(
      Yaml part, String what, Map<String, Fields.Keys> kinds) {
    Optional<Yaml.Mapping> keys = problems.mapping(part, what);
    Set<String> types = new TreeSet<>(kinds.keySet());
    if (keys.isPresent() && keys.get().get("type").isEmpty()) {
      invalid(
          part.location(),
          what + " has no 'type'",
          "It takes %s.".formatted(String.join(", ", types)));
    }
    return keys.flatMap(map -> map.get("type"))
        .flatMap(type -> problems.choice(type, "the type of " + what, types))
        .flatMap(
            type ->
                Fields.of(part, Objects.requireNonNull(kinds.get(type)), problems)
                    .map(fields -> Map.entry(type, fields)));
  }

  /** From {@code catalog}, {@code schema} and {@code table}, or with the older {@code database}. */
  Optional<Yaml.Text> tableName(Fields owner) {
    boolean isOld =
        owner.mentions("database") && !(owner.mentions("catalog") && owner.mentions("schema"));
    Optional<Yaml.Text> schema = owner.text(isOld ? "database" : "schema");
    Optional<Yaml.Text> catalog = owner.text("catalog");
    if (schema.isPresent() && schema.get().text().contains(".")) {
      catalog = Optional.empty();
    }
    if (catalog.isPresent()) {
      owner.required(isOld ? "database" : "schema", "A catalog needs a schema.");
    }
    List<Yaml.Text> parts =
        Stream.of(catalog, schema, owner.requiredText("table", "Name it."))
            .flatMap(Optional::stream)
            .toList();
    String name = parts.stream().map(Yaml.Text::text).collect(Collectors.joining("."));
    return owner.text("table").map(table -> PlumberValues.derived(name, table.location(), parts));
  }
}
