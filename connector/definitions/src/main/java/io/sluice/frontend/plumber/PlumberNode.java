package io.sluice.frontend.plumber;

import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Yaml;
import io.sluice.pipeline.Step;
import java.util.ArrayList;
import java.util.List;

/** A native node that is being put together for an action. */
final class PlumberNode {
  private final List<Yaml> sources = new ArrayList<>();
  private final List<Yaml> steps = new ArrayList<>();
  private final List<Step.Input> inputs = new ArrayList<>();
  private final List<Boolean> streams = new ArrayList<>();
  private final List<String> after = new ArrayList<>();
  private final MappingBuilder keys;
  private final PlumberAction action;
  private final String name;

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
    return streams.contains(true);
  }

  /** Its sources so far. */
  List<Step.Input> inputs() {
    return List.copyOf(inputs);
  }

  /** For each of them, whether it is a stream. */
  List<Boolean> streams() {
    return List.copyOf(streams);
  }

  /** For its sinks, rules and settings. */
  MappingBuilder keys() {
    return keys;
  }

  /** Gives the placeholder by which a step reads it. */
  String read(MappingBuilder source, boolean asStream) {
    String own = "input" + sources.size();
    inputs.add(new Step.Source(own));
    streams.add(asStream);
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
            .putMap("func_kwargs", named)
            .build());
  }

  void add(Step step) {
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
    after.add(other);
  }

  Yaml build() {
    MappingBuilder node = new MappingBuilder(action.location());
    node.put("name", name).put("tags", action.tags()).put("sources", sources);
    if (!steps.isEmpty() && action.refusal().isEmpty()) {
      node.put("transformer", new MappingBuilder(action.location()).put("nodes", steps).build());
    }
    node.putTexts("depends_on", after);
    action
        .refusal()
        .ifPresent(why -> node.put("unavailable", new Yaml.Text(why.text(), why.location())));
    return node.putAll(keys.build().entries()).build();
  }
}
