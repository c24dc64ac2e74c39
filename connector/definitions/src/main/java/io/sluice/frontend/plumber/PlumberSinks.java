package io.sluice.frontend.plumber;

import io.sluice.api.CustomWriter;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Yaml;
import io.sluice.options.KafkaClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Turns an action that streams to something outside its pipeline into its nodes.
 *
 * @param names that of each of its flows
 */
record PlumberSinks(
    PlumberAction action, Fields target, List<String> names, PlumberContext context) {
  static final Fields.Keys KEYS =
      Fields.Keys.of(
          "a sink",
          "type sink_type sink_name comment description bootstrap_servers topic module_path"
              + " custom_sink_class batch_handler options");

  private static final List<String> TYPES = List.of("delta", "kafka", "foreachbatch", "custom");
  private static final String CHECKPOINT = "checkpointLocation";

  static MappingBuilder writer(Yaml.Text className, List<Yaml.Entry> arguments) {
    return new MappingBuilder(className.location())
        .put("custom_writer.func_name", className)
        .putMap("custom_writer.func_kwargs", arguments);
  }

  List<PlumberNode> nodes() {
    Optional<String> type = target.requiredChoice("sink_type", TYPES);
    List<PlumberNode> nodes = new ArrayList<>();
    for (String name : names) {
      PlumberNode node = new PlumberNode(action, name);
      Optional<Yaml> sink = type.flatMap(kind -> sink(kind, node)).map(MappingBuilder::build);
      sink.flatMap(keys -> keys.textAt("table_name"))
          .ifPresent(table -> context.datasets().addWriter(table.text(), name));
      Yaml.Text source = PlumberTransforms.sourcesOf(action).get(nodes.size());
      context.datasets().read(node, source, true);
      context.metadata().addTo(node);
      if (action.refusal().isEmpty()) {
        node.keys().put("sinks", sink.stream().toList());
      }
      nodes.add(node);
    }
    return nodes;
  }

  private Optional<MappingBuilder> sink(String type, PlumberNode node) {
    Yaml.Mapping given = new Yaml.Mapping(target.entries("options"), target.location());
    // The runner keeps each flow's checkpoint, as a Databricks pipeline does.
    given.get(CHECKPOINT).ifPresent(unused -> context.ignored().add(unused.location(), CHECKPOINT));
    Yaml.Mapping options = given.without(Set.of(CHECKPOINT));
    return switch (type) {
      case "delta" -> Optional.of(delta(options));
      case "kafka" ->
          Optional.of(
              new MappingBuilder(target.location())
                  .put("format", "kafka")
                  .put("value_format", "raw")
                  .put(
                      KafkaClient.SERVERS,
                      target.required("bootstrap_servers", "List the brokers as host:port."))
                  .put("topic", target.get("topic"))
                  .putAll(options.entries()));
      case "custom" ->
          PlumberPython.Member.of(target, "module_path", "custom_sink_class")
              .flatMap(
                  member ->
                      standIn(member.key(), options)
                          .or(
                              () ->
                                  new PlumberFunctions(node, context)
                                      .customSink(member, options.entries())));
      default ->
          target
              .requiredText("sink_name", "Name it.")
              .flatMap(name -> standIn(name, options).or(() -> batchSink(name, node)));
    };
  }

  private Optional<MappingBuilder> standIn(Yaml.Text key, Yaml.Mapping options) {
    return context.python().classFor(key).map(name -> writer(name, options.entries()));
  }

  private Optional<MappingBuilder> batchSink(Yaml.Text name, PlumberNode node) {
    Optional<Yaml.Text> body = action.batchHandler();
    Optional<Yaml.Text> file = target.text("module_path");
    if (body.isEmpty() && file.flatMap(context.files()::existing).isPresent()) {
      body = file.flatMap(context.files()::text);
    }
    if (body.isEmpty()) {
      PlumberPython.refuse(
          action,
          name,
          CustomWriter.class,
          "It has no batch_handler, and no file at its module_path.");
    }
    return body.flatMap(text -> new PlumberFunctions(node, context).batchSink(name, text));
  }

  /** Others may write the table too, so a full refresh must not clear it. */
  private MappingBuilder delta(Yaml.Mapping options) {
    if (options.get("tableName").isPresent() == options.get("path").isPresent()) {
      context.invalid(
          target.location(),
          "a delta sink needs one of the options tableName and path",
          "Set exactly one.");
    }
    return new MappingBuilder(target.location())
        .put("table_name", options.get("tableName"))
        .putAll(options.without(Set.of("tableName")).entries())
        .put("flow", "true")
        .put("metadata.properties.pipelines.reset.allowed", "false");
  }
}
