package io.sluice.load;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.api.CustomSource;
import io.sluice.spec.CustomReader;
import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;

/** Reads {@code custom_reader}: a name, or {@code {func_name, func_args, func_kwargs}}. */
record CustomReaderParser(LoadContext context) {
  private static final Fields.Keys KEYS =
      new Fields.Keys(
          "a custom_reader", List.of("func_name", "func_args", "func_kwargs"), Map.of());

  Optional<CustomReader> parse(Yaml reader) {
    if (reader instanceof Yaml.Text name) {
      return find(name).map(source -> new CustomReader(name.text(), source, List.of(), Map.of()));
    }
    return Fields.of(reader, KEYS, context.problems()).flatMap(this::parse);
  }

  private Optional<CustomReader> parse(Fields call) {
    List<String> positional = new ArrayList<>();
    for (Yaml argument : call.items("func_args")) {
      if (argument instanceof Yaml.Null) {
        context
            .problems()
            .invalid(
                argument.location(),
                "an item of 'func_args' is empty",
                "Give it a value, or use func_kwargs.");
      }
      positional.add(text(argument));
    }
    Map<String, String> named = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (Yaml.Entry argument : call.entries("func_kwargs")) {
      if (!(argument.value() instanceof Yaml.Null)
          && named.put(argument.key(), text(argument.value())) != null) {
        context
            .problems()
            .invalid(
                argument.location(), "'%s' is set twice".formatted(argument.key()), "Set it once.");
      }
    }
    return call.requiredText("func_name", "Name the class.")
        .flatMap(
            name ->
                find(name).map(source -> new CustomReader(name.text(), source, positional, named)));
  }

  private Optional<Supplier<CustomSource>> find(Yaml.Text name) {
    Optional<CustomSource> given = context.extensions().given(CustomSource.class, name.text());
    if (given.isPresent()) {
      return Optional.of(given::get);
    }
    try {
      Constructor<? extends CustomSource> constructor =
          Class.forName(name.text(), false, Thread.currentThread().getContextClassLoader())
              .asSubclass(CustomSource.class)
              .getConstructor();
      return Optional.of(
          () -> {
            try {
              return constructor.newInstance();
            } catch (ReflectiveOperationException failure) {
              throw new IllegalStateException(failure);
            }
          });
    } catch (ReflectiveOperationException | ClassCastException | LinkageError unusable) {
      context
          .problems()
          .invalid(
              name.location(),
              "'%s' is no CustomSource on the class path".formatted(name.text()),
              "Python does not run here. Name a public Java class that implements"
                  + " io.sluice.api.CustomSource, and add its jar with --jars.");
      return Optional.empty();
    }
  }

  private static String text(Yaml value) {
    return value instanceof Yaml.Text text ? text.text() : json(value).toString();
  }

  private static JsonNode json(Yaml value) {
    JsonNodeFactory nodes = JsonNodeFactory.instance;
    if (value instanceof Yaml.Sequence list) {
      return nodes.arrayNode().addAll(list.items().stream().map(CustomReaderParser::json).toList());
    }
    if (value instanceof Yaml.Mapping map) {
      ObjectNode object = nodes.objectNode();
      map.entries().forEach(entry -> object.set(entry.key(), json(entry.value())));
      return object;
    }
    return value instanceof Yaml.Text text ? nodes.textNode(text.text()) : nodes.nullNode();
  }
}
