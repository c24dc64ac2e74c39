package io.sluice.frontend.plumber;

import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.LoadBudget;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Limit;
import io.sluice.expr.sql.SqlEdits;
import io.sluice.expr.sql.SqlMask;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Turns a transform action into its view's node. */
record PlumberTransforms(PlumberNode node, PlumberContext context) {
  private static final Pattern SOURCE = Pattern.compile("\\{source}|\\$source\\b");

  /** The keys that are each type's own. */
  private static final Map<String, List<String>> TYPES =
      new TreeMap<>(
          Map.of(
              "sql", List.of("sql", "sql_path"),
              "python", List.of("module_path", "function_name", "parameters"),
              "schema", List.of("schema_inline", "schema_file", "enforcement"),
              "temp_table", List.of("sql", "sql_path"),
              "data_quality", List.of("expectations_file", "mode", "quarantine")));

  /** Makes the query the node's step, such that the operational columns can follow it. */
  static void query(PlumberNode node, Yaml.Text sql, boolean followsViews, PlumberContext context) {
    Yaml.Text query = context.datasets().query(node, sql, followsViews);
    if (context.metadata().of(node.action()).values().stream()
        .anyMatch(PlumberMetadata::readsFile)) {
      // A view gives its hidden columns only to a query that mentions them.
      int end = SqlMask.codeOf(query.text()).length();
      query =
          query.withText(query.text().substring(0, end) + " |> WHERE true OR _metadata IS NULL");
    }
    node.query(query);
  }

  /** Gives the further nodes that it needs. */
  List<PlumberNode> fill() {
    Fields keys = node.action().keys();
    Optional<String> type = keys.requiredChoice("transform_type", TYPES.keySet());
    if (type.isEmpty()) {
      return List.of();
    }
    List<String> own = TYPES.getOrDefault(type.get(), List.of());
    keys.forbid(
        TYPES.values().stream().flatMap(List::stream).filter(key -> !own.contains(key)).toList(),
        "does not apply to a %s transform".formatted(type.get()));
    switch (type.get()) {
      case "sql" ->
          context
              .query(node.action(), keys)
              .ifPresent(sql -> query(node, withSource(sql), true, context));
      case "python" -> python();
      case "temp_table" -> temporaryTable();
      case "schema" -> {
        readSource(node, true, context);
        new PlumberColumnRules(node, context).add();
        return List.of();
      }
      default -> {
        return new PlumberQuality(node, context).fill();
      }
    }
    context.metadata().addTo(node);
    return List.of();
  }

  /** An action without a readMode takes a view that is a batch as it is. */
  static void readSource(PlumberNode node, boolean usuallyStreams, PlumberContext context) {
    List<Yaml.Text> sources = sourcesOf(node.action());
    if (sources.size() > 1) {
      context.invalid(
          sources.get(1).location(),
          "this transform takes one source",
          "Join or unite them in a sql transform first.");
    }
    if (!sources.isEmpty()) {
      PlumberDatasets.Named source = context.datasets().find(node.action(), sources.get(0));
      boolean byDefault = usuallyStreams && source.kind() != PlumberDatasets.Kind.BATCH_VIEW;
      boolean asStream = node.action().streams().orElse(byDefault);
      context.datasets().read(node, source, sources.get(0).location(), asStream);
    }
  }

  static List<Yaml.Text> sourcesOf(PlumberAction action) {
    Optional<Yaml> given = action.keys().required("source", "Name the view that it reads.");
    if (given.flatMap(source -> source.at("view")).orElse(null) instanceof Yaml.Text view) {
      return List.of(view);
    }
    return given.orElse(null) instanceof Yaml.Sequence list && list.items().isEmpty()
        ? action.keys().text("source").stream().toList()
        : action.keys().oneOrMore("source");
  }

  /** A query may call its action's first source so. */
  private Yaml.Text withSource(Yaml.Text sql) {
    List<MatchResult> mentions = SOURCE.matcher(SqlMask.of(sql.text())).results().toList();
    LoadBudget.require(Limit.TABLES, mentions.size(), sql.location());
    SqlEdits edits = new SqlEdits();
    for (MatchResult mention : mentions) {
      List<Yaml.Text> sources = sourcesOf(node.action());
      if (!sources.isEmpty()) {
        String name = sources.get(0).text();
        context.problems().budget().spendLittle(name.length(), sql.location());
        edits.put(mention.start(), mention.end(), name);
      }
    }
    return sql.withText(edits.applyTo(sql.text()));
  }

  private void python() {
    PlumberAction action = node.action();
    Optional<PlumberPython.Member> function =
        PlumberPython.Member.of(action.keys(), "module_path", "function_name");
    List<Yaml.Text> frames = new ArrayList<>();
    for (Yaml.Text name : sourcesOf(action)) {
      String placeholder = context.datasets().read(node, name, action.streams().orElse(false));
      frames.add(new Yaml.Text(placeholder, name.location()));
    }
    List<Yaml.Entry> parameters = action.keys().entries("parameters");
    Optional<Yaml.Text> standIn = function.flatMap(context.python()::transformFor);
    if (standIn.isPresent()) {
      node.call(standIn.get(), frames, parameters);
    } else if (function.isPresent()) {
      new PlumberFunctions(node, context).view(function.get(), parameters);
    }
  }

  private void temporaryTable() {
    PlumberAction action = node.action();
    if (action.keys().mentions("sql") || action.keys().mentions("sql_path")) {
      context
          .query(action, action.keys())
          .ifPresent(sql -> query(node, withSource(sql), action.streams().orElse(false), context));
    } else {
      readSource(node, false, context);
    }
    String table =
        PlumberTables.temporaryName(
            action.pipeline(), action.keys().string("target").orElseThrow());
    Yaml sink = new MappingBuilder(action.location()).put("table_name", table).build();
    node.keys().put("sinks", List.of(sink));
  }
}
