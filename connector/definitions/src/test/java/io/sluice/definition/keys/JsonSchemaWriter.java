package io.sluice.definition.keys;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.definition.expand.Deployment;
import io.sluice.keys.ObjectKind;
import io.sluice.keys.ObjectSchema;
import io.sluice.keys.ValueSchema;
import io.sluice.spec.Option;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.WriterOptions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Turns the loader's declarations into a JSON Schema of draft 7, which editors know best. */
final class JsonSchemaWriter {
  private static final JsonNodeFactory JSON = JsonNodeFactory.instance;
  private static final String INDIRECT = "indirect";
  private static final String PLACEHOLDER = "<[a-z]+>";

  /** Options whose JSON text a pipeline's file may spell out as YAML. */
  private static final Map<String, ValueSchema> SPELT_OUT =
      Map.of(
          SinkOptions.SCHEMA_DEFINITION.key(), EndpointKeys.ANY_SCHEMA,
          SinkOptions.EXPECTATIONS.key(), ValueSchema.objects("expectation"),
          SinkOptions.SINKS.key(), ValueSchema.objects("sink"),
          SinkOptions.WRITER_METHODS.key(),
              ValueSchema.either(ValueSchema.Plain.TEXT, ValueSchema.objects("writer_method")));

  private JsonSchemaWriter() {}

  static String text() {
    ObjectNode root =
        JSON.objectNode()
            .put("$schema", "http://json-schema.org/draft-07/schema#")
            .put("$comment", "Generated: mvn test -Dtest=JsonSchemaTest -Ddocs.update")
            .put("title", "Sluice pipeline");
    root.setAll(object(NodeKeys.PIPELINE));
    ObjectNode definitions = root.putObject("definitions");
    Stream.concat(NodeKeys.ALL.stream().skip(1), EndpointKeys.ALL.stream())
        .forEach(kind -> definitions.set(kind.id(), object(kind)));
    definitions.set("sink", sink());
    definitions.set("quarantine", quarantine());
    NodeKeys.INHERITED
        .keys()
        .forEach(key -> definitions.set(key.name(), described(key.value(), key.description())));
    ObjectNode indirect =
        definitions
            .putObject(INDIRECT)
            .put("$comment", "A variable, the path after !use or !extend, or no value.");
    indirect.put("pattern", "\\$\\{|\\.ya?ml$|/$").putArray("type").add("string").add("null");
    StringBuilder text = new StringBuilder();
    print(root, "", text);
    return text + "\n";
  }

  /** One line for each key, so that a change shows as one. */
  private static void print(JsonNode value, String indent, StringBuilder text) {
    if (!value.isObject() || value.has("description") || value.toString().length() < 80) {
      text.append(value);
      return;
    }
    String separator = "{\n";
    for (Map.Entry<String, JsonNode> field : value.properties()) {
      text.append(separator)
          .append(indent)
          .append("  ")
          .append(JSON.textNode(field.getKey()))
          .append(": ");
      print(field.getValue(), indent + "  ", text);
      separator = ",\n";
    }
    text.append('\n').append(indent).append('}');
  }

  private static ObjectNode object(ObjectSchema kind) {
    ObjectNode object = object(kind.kind(), kind.keys());
    List<String> required =
        kind.keys().stream()
            .filter(ObjectSchema.Key::isRequired)
            .map(ObjectSchema.Key::name)
            .toList();
    if (!required.isEmpty()) { // The file of a '<<' may have them.
      object.putObject("if").putArray("required").add("<<");
      required.forEach(object.putObject("else").putArray("required")::add);
    }
    return object;
  }

  /** The names of the keys may be dotted, and may hold a placeholder. */
  private static ObjectNode object(ObjectKind part, List<ObjectSchema.Key> keys) {
    ObjectNode object = JSON.objectNode().put("type", "object");
    ObjectNode properties = object.putObject("properties");
    ObjectNode patterns = object.putObject("patternProperties").put("^<<$|\\$\\{", true);
    Map<String, List<ObjectSchema.Key>> groups = new LinkedHashMap<>();
    for (ObjectSchema.Key key : keys) {
      ObjectNode value = described(key.value(), key.description());
      if (key.name().contains("<")) {
        patterns.set(
            "^" + key.name().replace(".", "\\.").replaceFirst(PLACEHOLDER, ".+") + "$", value);
      } else {
        properties.putIfAbsent(key.name(), value);
      }
      String[] parts = key.name().split("\\.", 2);
      if (parts.length == 2) {
        groups
            .computeIfAbsent(parts[0], first -> new ArrayList<>())
            .add(ObjectSchema.key(parts[1], key.value(), key.description()));
      }
    }
    groups.forEach(
        (name, inner) -> {
          boolean isAny = name.matches(PLACEHOLDER);
          ObjectNode owner = isAny ? patterns : properties;
          String key = isAny ? "^[^.<$]+$" : name;
          if (!name.equals("quarantine")) {
            ObjectNode either =
                owner.has(key)
                    ? (ObjectNode) owner.get(key)
                    : owner.putObject(key).put("description", summary(name, inner));
            either.withArrayProperty("anyOf").add(object(part.child(name), inner));
            addIndirect(either);
          }
        });
    if (part.isObject()) {
      NodeKeys.INHERITED.names().forEach(name -> properties.set(name, reference(name)));
    }
    Deployment.KEYS.getOrDefault(part, Set.of()).stream()
        .sorted()
        .forEach(
            name ->
                properties
                    .putObject(name)
                    .put(
                        "description",
                        "Not used: it only matters where Laktory deploys the pipeline."));
    return object.put("additionalProperties", false);
  }

  private static String summary(String name, List<ObjectSchema.Key> inner) {
    return inner.size() == 1
        ? inner.get(0).description()
        : "The options that start with '%s.', as a map.".formatted(name);
  }

  private static ObjectNode sink() {
    List<ObjectSchema.Key> keys = new ArrayList<>(EndpointKeys.SINK.keys());
    keys.addAll(keysOf(SinkOptions.ALL.stream().filter(option -> !option.key().startsWith("__"))));
    keys.add(
        ObjectSchema.key(
            "quarantine",
            ValueSchema.object("quarantine"),
            "Where the rejected rows go. Default: <target>_quarantine."));
    EndpointKeys.CALL
        .keys()
        .forEach(
            key ->
                keys.add(
                    ObjectSchema.key(
                        "custom_writer." + key.name(), key.value(), key.description())));
    return object(ObjectKind.SINK, keys);
  }

  private static ObjectNode quarantine() {
    List<ObjectSchema.Key> keys =
        new ArrayList<>(
            EndpointKeys.SINK.keys().stream()
                .filter(key -> key.name().matches("schema|.*_name"))
                .toList());
    keys.addAll(
        keysOf(
            Stream.of(
                    SinkOptions.TARGET.options(),
                    SinkOptions.DELTA_FILES.options(),
                    WriterOptions.all())
                .flatMap(List::stream)));
    return object(ObjectKind.SINK, keys);
  }

  private static List<ObjectSchema.Key> keysOf(Stream<Option<?>> options) {
    Map<String, ObjectSchema.Key> keys = new LinkedHashMap<>();
    options.forEach(
        option ->
            keys.putIfAbsent(
                option.key(), ObjectSchema.key(option.key(), takes(option), description(option))));
    List<ObjectSchema.Key> all = new ArrayList<>(keys.values());
    all.add(
        ObjectSchema.key(
            "metadata.columns", ValueSchema.objects("column_metadata"), "The columns' comments."));
    return all;
  }

  private static ValueSchema takes(Option<?> option) {
    if (SPELT_OUT.containsKey(option.key())) {
      return SPELT_OUT.get(option.key());
    }
    if (!option.choices().isEmpty()) {
      return option.choices().equals(List.of("true", "false"))
          ? ValueSchema.Plain.FLAG
          : new ValueSchema.Word(option.choices());
    }
    if (option.key().matches(".*<(key|option)>")) { // The rest of such a key may be nested in turn.
      return ValueSchema.Plain.ANYTHING;
    }
    return option.accepts().contains("JSON list")
        ? ValueSchema.either(ValueSchema.Plain.TEXT, NodeKeys.TEXTS)
        : ValueSchema.Plain.TEXT;
  }

  private static String description(Option<?> option) {
    String text =
        option.description().isEmpty() ? "An option of the format's writer." : option.description();
    // The runner has defaults of its own for these.
    boolean hasDefault =
        !option.defaultText().isEmpty()
            && !List.of(SinkOptions.MODE, SinkOptions.CHECKPOINT_PATH).contains(option);
    return (hasDefault ? text + " Default: " + option.defaultText() + "." : text)
        .replaceAll("\\[([^]]*)]\\([^)]*\\)", "$1");
  }

  private static ObjectNode described(ValueSchema takes, String description) {
    ObjectNode value = JSON.objectNode().put("description", description);
    return value.setAll(of(takes));
  }

  private static ObjectNode of(ValueSchema takes) {
    ObjectNode value = JSON.objectNode();
    if (takes != ValueSchema.Plain.ANYTHING) {
      addForms(takes, value.putArray("anyOf"));
      addIndirect(value);
    }
    return value;
  }

  private static void addIndirect(ObjectNode value) {
    ArrayNode forms = value.withArrayProperty("anyOf");
    if (forms
        .valueStream()
        .noneMatch(form -> form.equals(reference(INDIRECT)) || form.path("type").isArray())) {
      forms.add(reference(INDIRECT));
    }
  }

  private static void addForms(ValueSchema takes, ArrayNode forms) {
    if (takes instanceof ValueSchema.Either either) {
      either.forms().forEach(form -> addForms(form, forms));
    } else if (takes instanceof ValueSchema.Named named) {
      forms.add(reference(named.id()));
    } else if (takes instanceof ValueSchema.ListOf list) {
      forms.addObject().put("type", "array").set("items", of(list.item()));
    } else if (takes instanceof ValueSchema.MapOf map) {
      forms.addObject().put("type", "object").set("additionalProperties", of(map.value()));
    } else if (takes instanceof ValueSchema.Word word) {
      ArrayNode values = forms.addObject().putArray("enum");
      word.words()
          .forEach(
              each ->
                  values.add(
                      each.matches("\\d")
                          ? JSON.numberNode(Integer.parseInt(each))
                          : JSON.textNode(each)));
      forms.add(inAnyCase(word.words()));
    } else if (takes == ValueSchema.Plain.FLAG) {
      forms.add(JSON.objectNode().put("type", "boolean")).add(inAnyCase(List.of("true", "false")));
    } else { // The key decides what a scalar means, so 007 and true are text too.
      forms.addObject().putArray("type").add("string").add("number").add("boolean").add("null");
    }
  }

  /** The schema's regular expressions have no flags. */
  private static ObjectNode inAnyCase(List<String> words) {
    String any =
        Pattern.compile("[a-zA-Z]")
            .matcher(String.join("|", words))
            .replaceAll(
                letter ->
                    "["
                        + letter.group().toLowerCase(Locale.ROOT)
                        + letter.group().toUpperCase(Locale.ROOT)
                        + "]");
    return JSON.objectNode().put("type", "string").put("pattern", "^(" + any + ")$");
  }

  private static ObjectNode reference(String id) {
    return JSON.objectNode().put("$ref", "#/definitions/" + id);
  }
}
