package io.sluice.frontend.plumber;

import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Yaml;
import io.sluice.pipeline.BuiltInStep;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A native node that is being put together for an action. */
final class PlumberNode {
  private final List<Yaml> sources = new ArrayList<>();
  private final List<Yaml> steps = new ArrayList<>();
  private final List<Yaml> after = new ArrayList<>();
  private final MappingBuilder keys;
  private final PlumberAction action;
  private final String name;
  private boolean isStream;

  PlumberNode(PlumberAction action, String name) {
    this.action = action;
    this.name = name;
    this.keys = new MappingBuilder(action.location());
  }

  PlumberAction action() {
    return action;
  }

  String name() {
    return name;
  }

  boolean isStream() {
    return isStream;
  }

  /** For its sinks, rules and settings. */
  MappingBuilder keys() {
    return keys;
  }

  /** Gives the placeholder by which a step reads it. */
  String read(MappingBuilder source, boolean asStream) {
    String own = "input" + sources.size();
    isStream |= asStream;
    // Where the action cannot run, its options may lack their secrets.
    if (action.refusal().isEmpty() || !action.type().equals("load")) {
      sources.add(source.put("name", own).put("as_stream", String.valueOf(asStream)).build());
    }
    return "{sources.%s}".formatted(own);
  }

  void query(Yaml.Text sql) {
    steps.add(new MappingBuilder(sql.location()).put("expr", sql).build());
  }

  /** A step that calls a DataFrame method, in PySpark's words, or a Java function. */
  void call(Yaml.Text function, List<? extends Yaml> arguments, List<Yaml.Entry> named) {
    steps.add(
        new MappingBuilder(function.location())
            .put("func_name", function)
            .put("dataframe_api", "native")
            .put("func_args", arguments)
            .put("func_kwargs", new Yaml.Mapping(named, function.location()))
            .build());
  }

  void add(BuiltInStep step) {
    steps.add(new Yaml.BuiltIn(step));
  }

  /** Adds a column, or replaces the one of that name. */
  void withColumn(String column, Yaml.Text python) {
    call(
        new Yaml.Text("withColumn", python.location()),
        List.of(new Yaml.Text(column, python.location(), Yaml.Trait.STRING), python),
        List.of());
  }

  void after(String other) {
    after.add(new Yaml.Text(other, action.location()));
  }

  Yaml build() {
    return new MappingBuilder(action.location())
        .put("name", name)
        .put("tags", action.tags())
        .put("sources", sources)
        .put(
            "transformer",
            Optional.of(steps)
                .filter(all -> !all.isEmpty() && action.refusal().isEmpty())
                .map(all -> new MappingBuilder(action.location()).put("nodes", all).build()))
        .put("depends_on", after)
        .put(
            "unavailable",
            action.refusal().map(reason -> new Yaml.Text(reason.text(), reason.location())))
        .putAll(keys.build().entries())
        .build();
  }
}
