package io.sluice.load;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.spec.Location;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A sink's YAML as the connector's options: dotted keys, with absolute paths for targets. */
final class SinkKeys {
  /** What a sink takes beyond the connector's options. */
  static final List<String> RUNNER_KEYS =
      List.of("table_name", "schema_name", "catalog_name", "schema", "type", "variables");

  private static final Fields.Keys COLUMN =
      new Fields.Keys("a column", List.of("name", "comment"), Map.of("tags", "Remove it."));

  private final Map<String, Yaml.Entry> entries = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Location location;
  private final LoadContext context;
  private final Problems problems;

  SinkKeys(Yaml.Mapping sink, LoadContext context) {
    this.location = sink.location();
    this.context = context;
    this.problems = context.problems();
    sink.entries().forEach(entry -> flatten(entry.key(), entry.location(), entry.value()));
    remove("type")
        .ifPresent(
            type ->
                problems.choice(
                    type, "a sink's 'type'", List.of("file", "unity_catalog", "hive_metastore")));
    if (has("table_type", "table")) {
      remove("table_type");
    }
    if (has("as_stream", "true")) {
      problems.unsupported(locationOf("as_stream"), "streams", "Remove as_stream.");
      remove("as_stream");
    }
    resolveTarget("");
    resolveTarget("quarantine.");
  }

  Location location() {
    return location;
  }

  Location locationOf(String key) {
    Yaml.Entry entry = entries.get(key);
    return entry == null ? location : entry.location();
  }

  List<Yaml.Entry> entries() {
    return List.copyOf(entries.values());
  }

  Optional<Yaml> get(String key) {
    return Optional.ofNullable(entries.get(key)).map(Yaml.Entry::value);
  }

  boolean has(String key, String word) {
    return get(key).orElse(null) instanceof Yaml.Text text
        && text.text().strip().equalsIgnoreCase(word);
  }

  Optional<Yaml> remove(String key) {
    return Optional.ofNullable(entries.remove(key)).map(Yaml.Entry::value);
  }

  void put(String key, Location keyLocation, Yaml value) {
    Yaml.Entry first = entries.putIfAbsent(key, new Yaml.Entry(key, keyLocation, value));
    if (first != null) {
      problems.invalid(
          keyLocation,
          "'%s' is already set on line %d".formatted(key, first.location().line()),
          "Set it once.");
    }
  }

  void putDefault(String key, String value) {
    entries.putIfAbsent(key, new Yaml.Entry(key, location, new Yaml.Text(value, location)));
  }

  /** Leaves out the values that were refused. */
  Map<String, String> options() {
    Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (Yaml.Entry entry : entries.values()) {
      optionValue(entry.value()).ifPresent(value -> options.put(entry.key(), value));
    }
    return options;
  }

  /** Text as it is, and anything else as JSON; empty if a part of it was refused. */
  static Optional<String> optionValue(Yaml value) {
    if (isRefused(value)) {
      return Optional.empty();
    }
    return Optional.of(value instanceof Yaml.Text text ? text.text() : json(value).toString());
  }

  private void flatten(String key, Location keyLocation, Yaml value) {
    String lower = key.toLowerCase(Locale.ROOT);
    if (value instanceof Yaml.Null) {
      return;
    }
    if (lower.matches("(quarantine\\.)?schema(_definition)?")) {
      Optional<Yaml> ddl =
          new SchemaParser(problems).parse(value).map(text -> new Yaml.Text(text, keyLocation));
      put(
          lower.replaceFirst("schema$", "schema_definition"),
          keyLocation,
          ddl.orElse(new Yaml.Refused(keyLocation)));
    } else if (lower.matches("(quarantine\\.)?metadata\\.columns")
        && value instanceof Yaml.Sequence columns) {
      columns.items().forEach(column -> flattenColumn(key, column));
    } else if (value instanceof Yaml.Mapping mapping) {
      if (lower.equals("shared")) {
        put(key, keyLocation, new Yaml.Text("true", keyLocation)); // Also when the map is empty.
      }
      mapping
          .entries()
          .forEach(each -> flatten(key + "." + each.key(), each.location(), each.value()));
    } else {
      put(key, keyLocation, value);
    }
  }

  private void flattenColumn(String key, Yaml column) {
    Optional<Fields> fields = Fields.of(column, COLUMN, problems);
    Optional<Yaml.Text> name = fields.flatMap(each -> each.requiredText("name", "Name it."));
    Optional<Yaml> comment = fields.flatMap(each -> each.get("comment"));
    if (name.isPresent() && comment.isPresent()) {
      put("%s.%s.comment".formatted(key, name.get().text()), column.location(), comment.get());
    }
  }

  /** Leaves an absolute path, or a refused one, where the sink gave a path or a table's name. */
  private void resolveTarget(String prefix) {
    Optional<Yaml> path = remove(prefix + "path");
    Optional<Yaml> table = remove(prefix + "table_name");
    Optional<Yaml.Text> schema = removeText(prefix + "schema_name");
    Optional<Yaml.Text> catalog = removeText(prefix + "catalog_name");
    Optional<Yaml.Text> qualifier = schema.or(() -> catalog);
    if (path.isPresent() && (table.isPresent() || qualifier.isPresent())) {
      problems.invalid(
          path.get().location(),
          "the target has both a path and a table's name",
          "Keep one: a named table lives in the pipeline's warehouse.");
    } else if (table.isEmpty() && qualifier.isPresent() && !prefix.isEmpty()) {
      problems.invalid(qualifier.get().location(), "the quarantine has no table_name", "Add it.");
    }
    Optional<Yaml> given = path.or(() -> table);
    if (given.isEmpty()) {
      return;
    }
    Location at = given.get().location();
    Optional<Yaml> resolved =
        problems
            .text(given.get(), "the target")
            .flatMap(
                text ->
                    path.isPresent()
                        ? context.places().target(text)
                        : context.warehouse().locate(text, schema, catalog))
            .map(text -> new Yaml.Text(text, at));
    put(prefix + "path", at, resolved.orElse(new Yaml.Refused(at)));
  }

  private Optional<Yaml.Text> removeText(String key) {
    return remove(key).flatMap(value -> problems.text(value, "'%s'".formatted(key)));
  }

  private static boolean isRefused(Yaml value) {
    if (value instanceof Yaml.Sequence sequence) {
      return sequence.items().stream().anyMatch(SinkKeys::isRefused);
    }
    if (value instanceof Yaml.Mapping mapping) {
      return mapping.entries().stream().anyMatch(entry -> isRefused(entry.value()));
    }
    return value instanceof Yaml.Refused;
  }

  private static JsonNode json(Yaml value) {
    JsonNodeFactory nodes = JsonNodeFactory.instance;
    if (value instanceof Yaml.Sequence sequence) {
      return nodes.arrayNode().addAll(sequence.items().stream().map(SinkKeys::json).toList());
    }
    if (value instanceof Yaml.Mapping mapping) {
      ObjectNode object = nodes.objectNode();
      mapping.entries().forEach(entry -> object.set(entry.key(), json(entry.value())));
      return object;
    }
    return value instanceof Yaml.Text text ? nodes.textNode(text.text()) : nodes.nullNode();
  }
}
