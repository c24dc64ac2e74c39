package io.sluice.frontend.plumber;

import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.SqlLimits;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.expr.sql.SqlTables;
import io.sluice.name.Names;
import io.sluice.name.TableName;
import io.sluice.pipeline.DatasetNames;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * What a name means in one pipeline of a Lakehouse Plumber project: a view of its own, or a table.
 */
final class PlumberDatasets {
  /** A project has no default catalog or schema. */
  static final DatasetNames.Qualifiers UNQUALIFIED =
      new DatasetNames.Qualifiers(Optional.empty(), Optional.empty());

  private final Map<String, Map<String, Supplier<Named>>> local = new HashMap<>();
  private final Map<String, Map<String, Set<String>>> lastNames = new HashMap<>();
  private final Map<String, List<String>> writers = new HashMap<>();
  private final Map<String, String> elsewhere = new HashMap<>();
  private final Map<String, Map<String, PlumberNode>> quarantines = new HashMap<>();
  private final Map<PlumberAction, Set<String>> mentioned = new HashMap<>();
  private final Problems problems;

  /** How something can be read. */
  enum Kind {
    STORED,
    STREAMING_VIEW,
    BATCH_VIEW
  }

  /** A node, or a table by its name. */
  record Named(String name, boolean isNode, Kind kind) {}

  PlumberDatasets(Problems problems) {
    this.problems = problems;
  }

  static String keyOf(String name) {
    return name.replace("`", "").strip().toLowerCase(Locale.ROOT);
  }

  /** A view or a temporary table. Its kind is asked for only when every name is known. */
  void addLocal(String pipeline, String name, Supplier<Named> dataset) {
    local.computeIfAbsent(pipeline, first -> new HashMap<>()).putIfAbsent(keyOf(name), dataset);
  }

  /** One with a path of its own is found through its node. */
  void addTable(String pipeline, String name, String node, boolean hasPath) {
    String key = keyOf(name);
    addWriter(key, node);
    lastNames
        .computeIfAbsent(pipeline, first -> new HashMap<>())
        .computeIfAbsent(key.substring(key.lastIndexOf('.') + 1), first -> new HashSet<>())
        .add(key);
    if (hasPath) {
      elsewhere.putIfAbsent(key, node);
    }
  }

  void addWriter(String table, String node) {
    writers.computeIfAbsent(keyOf(table), first -> new ArrayList<>()).add(node);
  }

  /**
   * A quarantine takes back every fixed row of its source, so two of one source would both do so.
   *
   * @param recycler the node after which the dead-letter table and its outbox are up to date
   */
  void addQuarantine(PlumberNode recycler, String folder, String source) {
    PlumberNode first =
        quarantines
            .computeIfAbsent(folder, absent -> new LinkedHashMap<>())
            .putIfAbsent(source, recycler);
    if (first != null) {
      problems.invalid(
          recycler.action().location(),
          "action '%s' (%s) has the same dlq_table and source_table, so a fixed row would return through both"
              .formatted(first.action().name(), first.action().location()),
          "Give each quarantine its own source_table.");
    }
  }

  void addDependencies(PlumberNode node) {
    dependenciesOf(node.action()).stream()
        .filter(other -> !other.equals(node.name()))
        .forEach(node::after);
  }

  /**
   * The nodes that fill the tables in its {@code depends_on}, and the dead-letter tables that it
   * has looked up, which are no node's sinks.
   */
  Set<String> dependenciesOf(PlumberAction action) {
    Set<String> nodes = new LinkedHashSet<>();
    for (Yaml.Text name : action.keys().texts("depends_on")) {
      nodes.addAll(nodesBehind(action, name));
    }
    for (String table : mentioned.getOrDefault(action, Set.of())) {
      String folder = String.join("/", UNQUALIFIED.foldersOf(List.of(table.split("\\.", -1))));
      Stream.of(folder, StringUtils.removeEnd(folder, "_outbox"))
          .flatMap(letters -> quarantines.getOrDefault(letters, Map.of()).values().stream())
          .filter(recycler -> !recycler.action().equals(action))
          .forEach(recycler -> nodes.add(recycler.name()));
    }
    return nodes;
  }

  /** The view of that name, or the nodes that write the table. */
  List<String> nodesBehind(PlumberAction reader, Yaml.Text name) {
    Named needed = find(reader, name);
    return needed.isNode()
        ? List.of(needed.name())
        : writers.getOrDefault(keyOf(needed.name()), List.of());
  }

  Named find(PlumberAction reader, Yaml.Text name) {
    String written = keyOf(name.text());
    String key = written.startsWith("live.") ? written.substring("live.".length()) : written;
    Map<String, Supplier<Named>> own = local.getOrDefault(reader.pipeline(), Map.of());
    Supplier<Named> view = own.get(key);
    if (view != null) {
      return view.get();
    }
    Set<String> tables =
        lastNames.getOrDefault(reader.pipeline(), Map.of()).getOrDefault(key, Set.of());
    if (tables.size() > 1) {
      problems.invalid(
          name.location(),
          "'%s' could be %s".formatted(name.text(), String.join(" or ", new TreeSet<>(tables))),
          "Write its whole name.");
    } else if (tables.isEmpty() && key.startsWith("v_") && !key.contains(".")) {
      problems.invalid(
          name.location(),
          "pipeline '%s' has no view '%s'".formatted(reader.pipeline(), name.text()),
          Problems.didYouMean(key, new TreeSet<>(own.keySet()))
              + "A view is an action's 'target', and only its own pipeline sees it.");
    }
    return stored(reader, tables.stream().findFirst().orElse(name.text()));
  }

  /** By its whole name, which a temporary table of the pipeline may have too. */
  Named table(PlumberAction reader, Yaml.Text name) {
    return name.text().contains(".") ? find(reader, name) : stored(reader, name.text());
  }

  /** Lets the node read what a name means to its action, and gives the new source's placeholder. */
  String read(PlumberNode node, Yaml.Text name, boolean asStream) {
    return read(node, find(node.action(), name), name.location(), asStream);
  }

  /** Gives the placeholder of the new source. A view that is no stream cannot be read as one. */
  String read(PlumberNode node, Named dataset, Location location, boolean asStream) {
    if (asStream && dataset.kind() == Kind.BATCH_VIEW) {
      node.action()
          .refuse(
              location,
              "action '%s' streams the view '%s', which is a batch; give its load 'readMode: stream', or write a materialized_view or with 'once: true'"
                  .formatted(node.action().name(), dataset.name()));
    }
    return node.read(source(dataset, location), asStream && dataset.kind() != Kind.BATCH_VIEW);
  }

  static MappingBuilder source(Named dataset, Location location) {
    MappingBuilder source = new MappingBuilder(location);
    return dataset.isNode()
        ? source.put("node_name", dataset.name()).put("whole_sink", "true")
        : source.put("table_name", dataset.name());
  }

  /**
   * The query in native words; what it streams becomes a source of the node.
   *
   * @param followsViews a query without STREAM is a stream if one of its views is
   */
  Yaml.Text query(PlumberNode node, Yaml.Text sql, boolean followsViews) {
    SqlLimits.check(sql);
    boolean follows =
        followsViews && SqlTables.in(sql.text()).stream().noneMatch(SqlTables.Mention::isStream);
    return rewrite(
        node.action(),
        sql,
        (table, dataset) ->
            table.isStream() || (follows && dataset.kind() == Kind.STREAMING_VIEW)
                ? Optional.of(read(node, dataset, sql.locationAt(table.start()), true))
                : Optional.empty());
  }

  /** The same for a query that reads all rows, also where it says STREAM. */
  Yaml.Text batchQuery(PlumberAction action, Yaml.Text sql) {
    SqlLimits.check(sql);
    return rewrite(
        action,
        sql,
        (table, dataset) ->
            table.isStream() ? Optional.of(inSql(unhidden(dataset, table))) : Optional.empty());
  }

  private Yaml.Text rewrite(
      PlumberAction action,
      Yaml.Text sql,
      BiFunction<SqlTables.Mention, Named, Optional<String>> streamed) {
    IntFunction<Location> locations = sql.locations();
    Function<SqlTables.Mention, Optional<String>> replacement =
        table -> {
          String name = String.join(".", table.name());
          Named dataset = find(action, new Yaml.Text(name, locations.apply(table.start())));
          Optional<String> stream = streamed.apply(table, dataset);
          boolean keepsName = !dataset.isNode() && dataset.name().equals(name);
          return stream.isPresent() || keepsName
              ? stream
              : Optional.of(inSql(unhidden(dataset, table)));
        };
    return sql.withText(SqlTables.replace(sql.text(), replacement));
  }

  /** In the place of {@code LIVE.t}, a bare {@code t} could mean a common table expression. */
  private Named unhidden(Named dataset, SqlTables.Mention written) {
    List<String> nodes = writers.getOrDefault(keyOf(dataset.name()), List.of());
    return written.name().size() > 1 && !dataset.name().contains(".") && !nodes.isEmpty()
        ? new Named(nodes.get(0), true, dataset.kind())
        : dataset;
  }

  private static String inSql(Named dataset) {
    return dataset.isNode()
        ? Names.quoted(dataset.name())
        : TableName.of(List.of(dataset.name().split("\\.", -1))).toString();
  }

  private Named stored(PlumberAction reader, String name) {
    mentioned.computeIfAbsent(reader, first -> new LinkedHashSet<>()).add(keyOf(name));
    String node = elsewhere.get(keyOf(name));
    return new Named(node == null ? name : node, node != null, Kind.STORED);
  }
}
