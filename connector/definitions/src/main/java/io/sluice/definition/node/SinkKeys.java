package io.sluice.definition.node;

import io.sluice.api.CustomWriter;
import io.sluice.definition.expand.LoadContext;
import io.sluice.definition.keys.EndpointKeys;
import io.sluice.definition.source.SchemaParser;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.LoadBudget;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Limit;
import io.sluice.error.Location;
import io.sluice.options.OptionValues;
import io.sluice.spec.BuiltInWriter;
import io.sluice.spec.Option;
import io.sluice.spec.OptionTrait;
import io.sluice.spec.SinkOptions;
import io.sluice.stored.Json;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A sink's YAML as the connector's options: dotted keys, with absolute paths for targets. */
public final class SinkKeys {
  /** What a sink takes beyond the connector's options. */
  static final List<String> RUNNER_KEYS = EndpointKeys.SINK.names();

  private static final Pattern SCHEMA = Pattern.compile("(quarantine\\.)?schema(_definition)?");
  private static final Pattern COLUMNS = Pattern.compile("(quarantine\\.)?metadata\\.columns");
  private static final Fields.Keys COLUMN = Fields.Keys.of(EndpointKeys.COLUMN_METADATA);

  private final Map<String, Yaml.Entry> entries = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final IdentityHashMap<Yaml, Optional<String>> texts = new IdentityHashMap<>();
  private final Location location;
  private final LoadContext context;
  private final Problems problems;
  private final List<SinkKeys> nested = new ArrayList<>();
  private final boolean isNamed;
  private final boolean isFlow;
  private final boolean once;
  private final boolean keepsRows;
  private final Optional<CustomWriter> code;

  SinkKeys(Yaml.Mapping sink, LoadContext context) {
    this.location = sink.location();
    this.context = context;
    this.problems = context.problems();
    sink.entries().forEach(entry -> flatten(entry.key(), entry.location(), entry.value()));
    remove("type")
        .ifPresent(
            type -> problems.choice(type, "a sink's 'type'", EndpointKeys.SINK.words("type")));
    if (has("table_type", "table")) {
      remove("table_type");
    }
    this.isNamed = get("table_name").isPresent();
    this.isFlow = removeFlag("flow");
    this.once = removeFlag("once");
    this.keepsRows = removeFlag("keep_rows");
    resolveTarget("");
    resolveTarget("quarantine.");
    OptionTrait.FOLDER.options().forEach(option -> resolvePlace(option.key()));
    findWriter(sink);
    this.code = takeCode();
    for (Yaml further : removeItems("sinks")) {
      of(further, context).ifPresent(this::addNested);
    }
  }

  private SinkKeys(SinkKeys other) {
    this.location = other.location;
    this.context = other.context;
    this.problems = other.problems;
    this.isNamed = other.isNamed;
    this.isFlow = other.isFlow;
    this.once = other.once;
    this.keepsRows = other.keepsRows;
    this.code = other.code;
    entries.putAll(other.entries);
  }

  static Optional<SinkKeys> of(Yaml sink, LoadContext context) {
    return context.problems().mapping(sink, "a sink").map(keys -> new SinkKeys(keys, context));
  }

  private void addNested(SinkKeys sink) {
    if (sink.isView()) {
      problems.invalid(
          sink.location(), "a view stands inside another sink", "List it among the node's sinks.");
    } else {
      nested.addAll(sink.withNested());
      LoadBudget.require(Limit.SINKS, 1 + nested.size(), sink.location());
    }
  }

  /** A further sink as a write of its own, so that its keys can be judged one by one. */
  SinkKeys onTrial() {
    SinkKeys alone = new SinkKeys(this);
    if (isQuarantine()) {
      alone.putDefault(SinkOptions.EXPECT_OR_QUARANTINE.keyFor("any"), "true");
    }
    return alone;
  }

  /** This sink, and those that it lists in its own {@code sinks}. */
  List<SinkKeys> withNested() {
    return Stream.concat(Stream.of(this), nested.stream()).toList();
  }

  boolean isNamed() {
    return isNamed;
  }

  boolean isFlow() {
    return isFlow;
  }

  boolean once() {
    return once;
  }

  boolean keepsRows() {
    return keepsRows;
  }

  Optional<CustomWriter> code() {
    return code;
  }

  boolean isQuarantine() {
    return has("is_quarantine", "true");
  }

  boolean isView() {
    return get(SinkOptions.VIEW_NAME.key()).isPresent() || has("table_type", "view");
  }

  boolean hasTarget() {
    return isView()
        || has("format", "kafka")
        || get("path").isPresent()
        || get(SinkOptions.CUSTOM_WRITER.key()).isPresent();
  }

  boolean hasAny(List<Option<?>> options) {
    return entries.keySet().stream().anyMatch(key -> OptionValues.isAmong(key, options));
  }

  Optional<String> text(String key) {
    return get(key).flatMap(SinkKeys::optionValue);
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

  List<Yaml> removeItems(String key) {
    return remove(key).map(list -> problems.items(list, "'%s'".formatted(key))).orElse(List.of());
  }

  void put(String key, Location keyLocation, Yaml value) {
    LoadBudget.require(Limit.OPTIONS, entries.size() + 1, keyLocation);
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
      texts
          .computeIfAbsent(entry.value(), SinkKeys::optionValue)
          .ifPresent(value -> options.put(entry.key(), value));
    }
    return options;
  }

  /** Text as it is, and anything else as JSON; empty if a part of it was refused. */
  public static Optional<String> optionValue(Yaml value) {
    if (isRefused(value)) {
      return Optional.empty();
    }
    return Optional.of(
        value instanceof Yaml.Text text ? text.text() : Json.write(value.plain(Yaml.Text::text)));
  }

  private void flatten(String key, Location keyLocation, Yaml value) {
    problems.budget().spendLittle(key.length(), keyLocation);
    String lower = key.toLowerCase(Locale.ROOT);
    if (value instanceof Yaml.Null) {
      return;
    }
    if (SCHEMA.matcher(lower).matches()) {
      Optional<Yaml> ddl =
          new SchemaParser(problems).parse(value).map(text -> new Yaml.Text(text, keyLocation));
      put(
          lower.replaceFirst("schema$", "schema_definition"),
          keyLocation,
          ddl.orElse(new Yaml.Refused(keyLocation)));
    } else if (COLUMNS.matcher(lower).matches() && value instanceof Yaml.Sequence columns) {
      columns.items().forEach(column -> flattenColumn(key, column));
    } else if (lower.startsWith("custom_writer.func_")) {
      flattenCall(lower, keyLocation, value);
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

  /** Laktory's form of a custom writer. Positional arguments get their index as their key. */
  private void flattenCall(String key, Location keyLocation, Yaml value) {
    Option<String> argument = SinkOptions.CUSTOM_WRITER_ARGUMENT;
    if (key.endsWith(".func_kwargs")) {
      problems
          .entries(value, "'func_kwargs'")
          .forEach(entry -> put(argument.keyFor(entry.key()), entry.location(), entry.value()));
    } else if (key.endsWith(".func_args")) {
      List<Yaml> items = problems.items(value, "'func_args'");
      for (int index = 0; index < items.size(); index++) {
        put(argument.keyFor(String.valueOf(index)), keyLocation, items.get(index));
      }
    } else {
      put(key.endsWith(".func_name") ? SinkOptions.CUSTOM_WRITER.key() : key, keyLocation, value);
    }
  }

  /** Leaves the writer's name in its place. */
  private Optional<CustomWriter> takeCode() {
    String key = SinkOptions.CUSTOM_WRITER.key();
    if (!(get(key).orElse(null) instanceof Yaml.Code given)) {
      return Optional.empty();
    }
    remove(key);
    putDefault(key, BuiltInWriter.FUNCTION.id() + given.name());
    putDefault(SinkOptions.STAGING_PATH.key(), context.root().system().toString());
    return Optional.of((CustomWriter) given.implementation());
  }

  /** A name that is no class is that of a Python function. */
  private void findWriter(Yaml.Mapping sink) {
    String key = SinkOptions.CUSTOM_WRITER.key();
    List.of("dataframe_api", key + ".dataframe_api").forEach(this::remove);
    if (get(key).orElse(null) instanceof Yaml.Text name
        && BuiltInWriter.withId(name.text()).isEmpty()) {
      try {
        Class.forName(name.text().strip(), false, Thread.currentThread().getContextClassLoader());
      } catch (ClassNotFoundException | LinkageError missing) {
        Location at = name.location();
        context
            .inPython(key, name, CustomWriter.class, python -> python.writer(name, sink))
            .ifPresent(
                writer ->
                    entries.put(
                        key, new Yaml.Entry(key, at, new Yaml.Code(name.text(), writer, at))));
      }
    }
  }

  private void resolvePlace(String key) {
    Location at = locationOf(key);
    if (get(key).isPresent()) {
      putPath(key, at, removeText(key).flatMap(context.paths()::target));
    }
  }

  private void putPath(String key, Location at, Optional<String> path) {
    put(key, at, path.isPresent() ? new Yaml.Text(path.get(), at) : new Yaml.Refused(at));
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
    Optional<Yaml.Text> text = problems.text(given.get(), "the target");
    Optional<String> resolved =
        path.isPresent()
            ? text.flatMap(context.paths()::target)
            : text.flatMap(name -> context.warehouse().locate(name, schema, catalog));
    putPath(prefix + "path", given.get().location(), resolved);
  }

  private boolean removeFlag(String key) {
    return remove(key)
        .flatMap(value -> problems.choice(value, "'%s'".formatted(key), List.of("true", "false")))
        .equals(Optional.of("true"));
  }

  private Optional<Yaml.Text> removeText(String key) {
    return remove(key).flatMap(value -> problems.text(value, "'%s'".formatted(key)));
  }

  private static boolean isRefused(Yaml value) {
    return value instanceof Yaml.Refused || value.parts().stream().anyMatch(SinkKeys::isRefused);
  }
}
