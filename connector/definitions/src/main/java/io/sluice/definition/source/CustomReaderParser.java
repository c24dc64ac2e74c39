package io.sluice.definition.source;

import io.sluice.api.CustomSource;
import io.sluice.definition.expand.LoadContext;
import io.sluice.definition.keys.EndpointKeys;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.PipelineException;
import io.sluice.pipeline.CustomReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Reads {@code custom_reader}: a name, or {@code {func_name, func_args, func_kwargs}}. */
record CustomReaderParser(LoadContext context, Yaml source) {
  private static final Fields.Keys KEYS = Fields.Keys.of(EndpointKeys.CALL);

  private record Call(
      SparkSession session,
      boolean isStream,
      List<@Nullable Object> arguments,
      Map<String, @Nullable Object> namedArguments)
      implements CustomSource.Call {
    /** The arguments may hold credentials. */
    @Override
    public String toString() {
      return isStream ? "stream read" : "batch read";
    }
  }

  Optional<CustomReader> parse(Yaml reader) {
    if (reader instanceof Yaml.Text name) {
      return bind(name, List.of(), List.of());
    }
    return Fields.of(reader, KEYS, context.problems())
        .flatMap(
            call -> {
              List<Yaml> positional = call.items("func_args");
              List<Yaml.Entry> named = call.entries("func_kwargs");
              return call.requiredText("func_name", "Name the class.")
                  .flatMap(name -> bind(name, positional, named));
            });
  }

  private Optional<CustomReader> bind(
      Yaml.Text name, List<Yaml> positional, List<Yaml.Entry> named) {
    try {
      return context
          .extensions()
          .find(CustomSource.class, name.text(), CustomSource::name)
          .map(
              found ->
                  new CustomReader(
                      name.text(),
                      (session, isStream) ->
                          found.read(new Call(session, isStream, list(positional), map(named)))))
          .or(() -> inPython(name));
    } catch (PipelineException unusable) {
      context
          .problems()
          .add(name.location(), unusable.code(), unusable.problem(), unusable.remedy());
      return Optional.empty();
    }
  }

  private Optional<CustomReader> inPython(Yaml.Text name) {
    return context.inPython(
        "custom_reader", name, CustomSource.class, python -> python.reader(name, source));
  }

  private static List<@Nullable Object> list(List<Yaml> items) {
    List<@Nullable Object> values = new ArrayList<>();
    items.forEach(item -> values.add(item.plain(CustomReaderParser::typed)));
    return Collections.unmodifiableList(values);
  }

  private static Map<String, @Nullable Object> map(List<Yaml.Entry> entries) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    entries.forEach(
        entry -> values.put(entry.key(), entry.value().plain(CustomReaderParser::typed)));
    return Collections.unmodifiableMap(values);
  }

  private static Object typed(Yaml.Text text) {
    return switch (InlineDataParser.scalarType(List.of(text))) {
      case "BIGINT" -> Long.valueOf(text.text());
      case "DOUBLE" -> Double.valueOf(text.text());
      case "BOOLEAN" -> Boolean.valueOf(text.text());
      default -> text.text();
    };
  }
}
