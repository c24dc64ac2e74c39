package io.sluice.frontend.plumber;

import io.sluice.definition.datatest.DataTestQueries;
import io.sluice.definition.node.SinkKeys;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.frontend.dlt.DltChanges;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Turns an action that writes a table into its nodes.
 *
 * @param table the sink keys that declare it; empty if it is another pipeline's
 * @param settings Spark's, for every flow into it
 */
record PlumberWrites(
    PlumberTables.Write write,
    Optional<List<Yaml.Entry>> table,
    Optional<Yaml> settings,
    PlumberContext context) {
  private static final String HISTORY =
      "track_history_column_list track_history_except_column_list";
  private static final Fields.Keys CDC =
      Fields.Keys.of(
          "'cdc_config'",
          "keys sequence_by scd_type ignore_null_updates apply_as_deletes apply_as_truncates"
              + " ignore_null_updates_column_list ignore_null_updates_except_column_list"
              + " column_list except_column_list "
              + HISTORY);
  private static final Fields.Keys SNAPSHOT =
      Fields.Keys.of(
          "'snapshot_cdc_config'", "source source_function keys stored_as_scd_type " + HISTORY);
  private static final Fields.Keys FUNCTION =
      Fields.Keys.of("'source_function'", "file function parameters");

  /** What all merges into one table must have in common. */
  static List<String> agreed(PlumberTables.Write write) {
    Optional<Yaml> config = write.target().get("cdc_config");
    List<String> values = new ArrayList<>();
    for (String key : ("scd_type keys sequence_by " + HISTORY).split(" ", -1)) {
      Optional<String> value = config.flatMap(keys -> keys.at(key)).flatMap(SinkKeys::optionValue);
      values.add(value.orElse(key.equals("scd_type") ? "1" : ""));
    }
    return values;
  }

  List<PlumberNode> nodes() {
    Fields target = write.target();
    target.forbid(
        Stream.of("cdc", "snapshot_cdc")
            .filter(mode -> !mode.equals(write.mode()))
            .map(mode -> mode + "_config")
            .toList(),
        "does not fit the target's mode, " + write.mode());
    List<PlumberNode> nodes = new ArrayList<>();
    for (String name : write.nodes()) {
      PlumberNode node = new PlumberNode(write.action(), name);
      MappingBuilder sink = new MappingBuilder(target.location()).putAll(table.orElse(List.of()));
      switch (write.mode()) {
        case "materialized_view" -> materialize(node);
        case "snapshot_cdc" -> config(SNAPSHOT).ifPresent(config -> snapshot(node, sink, config));
        default -> flow(node, sink, PlumberTransforms.sourcesOf(write.action()).get(nodes.size()));
      }
      if (table.isPresent()) {
        node.keys().put("sinks", List.of(sink.build()));
      }
      node.keys().put("configuration", settings);
      nodes.add(node);
    }
    return nodes;
  }

  private void materialize(PlumberNode node) {
    Fields target = write.target();
    if (target.mentions("sql") || target.mentions("sql_path")) {
      context
          .query(write.action(), target)
          .ifPresent(sql -> node.query(context.datasets().batchQuery(write.action(), sql)));
      return;
    }
    List<Yaml.Text> sources = PlumberTransforms.sourcesOf(write.action());
    if (sources.size() > 1) {
      context.invalid(
          sources.get(1).location(),
          "a materialized view takes one source",
          "Join or unite them in its 'sql'.");
    }
    sources.stream().findFirst().ifPresent(source -> context.datasets().read(node, source, false));
  }

  private void flow(PlumberNode node, MappingBuilder sink, Yaml.Text source) {
    PlumberAction action = write.action();
    boolean once = action.keys().flag("once").orElse(false);
    boolean merges = write.mode().equals("cdc");
    boolean isBatch =
        action.streams().equals(Optional.of(false))
            || (merges
                && context.datasets().find(action, source).kind()
                    == PlumberDatasets.Kind.BATCH_VIEW);
    if (isBatch && !once && !merges) {
      action.refuse(
          action.location(),
          "action '%s' would append all of a batch again in each run; add 'once: true', or write a materialized_view"
              .formatted(action.name()));
    }
    context.datasets().read(node, source, !once && !isBatch);
    sink.put("flow", "true").put("once", String.valueOf(once));
    if (merges) {
      config(CDC).ifPresent(config -> sink.put("merge_cdc_options", changes(node, config)));
    }
  }

  /** As in {@link DltChanges}, a history is ordered by a copy, so a stored sequence is tracked. */
  private static Yaml changes(PlumberNode node, Fields config) {
    MappingBuilder options = merge(config, "scd_type");
    List<Yaml.Text> sequence = config.oneOrMore("sequence_by");
    List<Yaml.Text> included = config.texts("column_list");
    List<Yaml.Text> excluded = new ArrayList<>(config.texts("except_column_list"));
    boolean keepsHistory = options.build().get("scd_type").isPresent();
    if (sequence.stream().anyMatch(column -> keepsHistory || column.text().contains("."))) {
      Location at = sequence.get(0).location();
      String columns =
          sequence.stream().map(DataTestQueries::dotted).collect(Collectors.joining(", "));
      options.put("order_by_expression", PlumberValues.derived(columns, at, sequence));
      String function =
          config.get("sequence_by").orElse(null) instanceof Yaml.Sequence ? "struct" : "";
      String sql =
          "SELECT *, %s(%s) AS %s FROM {df}".formatted(function, columns, DltChanges.SEQUENCE);
      node.query(PlumberValues.derived(sql, at, sequence));
      sequence = List.of(new Yaml.Text(DltChanges.SEQUENCE, at));
      if (included.isEmpty()) {
        excluded.addAll(sequence);
      }
    }
    return options
        .put("order_by", sequence)
        .put("null_equals_null", "true")
        .put("ignore_null_updates", config.get("ignore_null_updates"))
        .put("ignore_null_updates_columns", config.get("ignore_null_updates_column_list"))
        .put(
            "ignore_null_updates_except_columns",
            config.get("ignore_null_updates_except_column_list"))
        .put("delete_where", PlumberValues.pasted(config.get("apply_as_deletes")))
        .put("truncate_where", PlumberValues.pasted(config.get("apply_as_truncates")))
        .put("include_columns", included)
        .put("exclude_columns", excluded)
        .build();
  }

  private void snapshot(PlumberNode node, MappingBuilder sink, Fields config) {
    if (config.mentions("source_function")) {
      config.forbid("source", "cannot stand beside 'source_function'");
      Optional<Fields> function = config.object("source_function", FUNCTION);
      if (function.isPresent()) {
        List<Yaml.Entry> parameters = function.get().entries("parameters");
        PlumberPython.Member python =
            PlumberPython.Member.of(function.get(), "file", "function").orElse(null);
        if (python != null && !context.python().readsClass(node, python, parameters, false)) {
          new PlumberFunctions(node, context).snapshots(python, parameters);
        }
      }
    } else {
      config
          .requiredText("source", "Name a table or a view, or give a 'source_function'.")
          .ifPresent(source -> context.datasets().read(node, source, false));
    }
    sink.put(
        "merge_cdc_options",
        merge(config, "stored_as_scd_type").put("from_snapshot", "true").build());
  }

  private static MappingBuilder merge(Fields config, String typeKey) {
    config.required("keys", "List the columns that identify a row.");
    MappingBuilder options =
        new MappingBuilder(config.location()).put("primary_keys", config.oneOrMore("keys"));
    // Type 1 keeps no history, and Plumber passes over the lists there.
    return config.choice(typeKey, List.of("1", "2")).equals(Optional.of("2"))
        ? options
            .put("scd_type", "2")
            .put("start_at_column_name", "__START_AT")
            .put("end_at_column_name", "__END_AT")
            .put("track_history_columns", config.texts("track_history_column_list"))
            .put("track_history_except_columns", config.texts("track_history_except_column_list"))
        : options;
  }

  private Optional<Fields> config(Fields.Keys keys) {
    String key = write.mode() + "_config";
    write.target().required(key, "Give it at least the 'keys'.");
    return write.target().object(key, keys);
  }
}
