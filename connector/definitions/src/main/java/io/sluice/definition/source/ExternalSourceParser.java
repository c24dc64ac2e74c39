package io.sluice.definition.source;

import io.sluice.definition.expand.LoadContext;
import io.sluice.definition.keys.EndpointKeys;
import io.sluice.definition.source.ReaderParser.Settings;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.options.Connector;
import io.sluice.pipeline.ExternalSource;
import io.sluice.pipeline.NamedSource;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.sql.sources.DataSourceRegister;

/** Reads a source that is neither files, nor a Delta table, nor a node. */
public record ExternalSourceParser(LoadContext context) {
  /** The keys that only such sources have. */
  public static final List<String> KEYS = List.of("data", "custom_reader");

  private static final List<String> OF_READERS =
      List.of("format", "reader_kwargs", "reader_methods");
  private static final List<String> PLACES = List.of("path", "table_name");
  private static final List<String> SCHEMA = List.of("schema", "schema_definition");
  private static final List<String> OF_OTHER_ORIGINS =
      List.of("sql", "schema_name", "catalog_name");

  /** Known without loading every provider. Kafka's connector is only needed later. */
  private static final Set<String> USUAL = Set.of("jdbc", "kafka", "rate", "rate-micro-batch");

  /** Asked first, before a source is taken for files, a table, a node or a query. */
  boolean isMeant(Fields source) {
    if (KEYS.stream().anyMatch(source::mentions)) {
      return true;
    }
    // With a path, a name that Spark does not know is more likely a misspelt file format.
    return source.get("format").orElse(null) instanceof Yaml.Text format
        && !format.text().isBlank()
        && Stream.of("node_name", "sql").noneMatch(source::mentions)
        && !EndpointKeys.FILE_FORMATS.contains(format.text().toLowerCase(Locale.ROOT))
        && (format.text().contains(".") || !source.mentions("path") || isSourceName(format.text()));
  }

  Optional<? extends ExternalSource> parse(Fields source, Settings settings, boolean isStream) {
    Problems problems = context.problems();
    int earlier = problems.count();
    Optional<? extends ExternalSource> parsed = kind(source, settings, isStream);
    return problems.count() == earlier ? parsed : Optional.empty();
  }

  private Optional<? extends ExternalSource> kind(
      Fields source, Settings settings, boolean isStream) {
    Problems problems = context.problems();
    if (source.mentions("data")) {
      source.choice("type", List.of("dataframe"));
      forbid(source, "inline data", List.of(OF_READERS, PLACES, List.of("custom_reader")));
      refuseStream(source, isStream, "inline data");
      return source
          .get("data")
          .flatMap(data -> new InlineDataParser(problems).parse(data, settings.schema()));
    }
    if (source.mentions("custom_reader")) {
      source.choice("type", List.of("custom"));
      forbid(source, "a custom_reader", List.of(OF_READERS, PLACES, SCHEMA));
      if (source.get("custom_reader").orElse(null) instanceof Yaml.Code code) {
        return Optional.of((ExternalSource) code.implementation());
      }
      return source
          .get("custom_reader")
          .flatMap(new CustomReaderParser(context, source.mapping())::parse);
    }
    Yaml.Text format = source.text("format").orElseThrow();
    String name = format.text().toLowerCase(Locale.ROOT);
    if (!name.equals("jdbc") && !name.equals("kafka")) {
      return named(source, format, settings);
    }
    source.choice("type", List.of(name));
    forbid(source, "format " + name, List.of(PLACES, SCHEMA));
    ReaderOptions options = new ReaderOptions(source, settings.options(), problems);
    if (name.equals("kafka")) {
      return Optional.of(new KafkaSourceParser(options).parse(isStream));
    }
    refuseStream(source, isStream, "a JDBC table");
    return new JdbcSourceParser(options).parse();
  }

  private Optional<NamedSource> named(Fields source, Yaml.Text format, Settings settings) {
    if (!isSourceName(format.text())) {
      context.invalid(
          format.location(),
          "Spark has no data source '%s'".formatted(format.text()),
          (format.text().contains(".") ? "" : Problems.didYouMean(format.text(), sourceNames()))
              + "If it is a library's, add its jar with --jars.");
      return Optional.empty();
    }
    forbid(source, "format " + format.text(), List.of(List.of("type")));
    if (source.get("path").isPresent()) {
      source.forbid("table_name", "cannot stand beside a path");
    }
    Optional<String> location =
        source.text("path").flatMap(context.paths()::target).or(() -> source.string("table_name"));
    ReaderOptions options = new ReaderOptions(source, settings.options(), context.problems());
    return Optional.of(
        new NamedSource(format.text(), location, options.asTyped(), settings.schema()));
  }

  private void refuseStream(Fields source, boolean isStream, String kind) {
    if (isStream) {
      context.invalid(
          source.get("as_stream").map(Yaml::location).orElse(source.location()),
          kind + " cannot be read as a stream",
          "Remove as_stream, or write the rows to a table and stream from that.");
    }
  }

  private static void forbid(Fields source, String kind, List<List<String>> keys) {
    Stream.concat(keys.stream(), Stream.of(OF_OTHER_ORIGINS, FileSourceParser.KEYS))
        .forEach(group -> source.forbid(group, "does not apply to " + kind));
  }

  /** A short name, also of Python's; a class; or a package with a class DefaultSource. */
  private boolean isSourceName(String name) {
    String lower = name.toLowerCase(Locale.ROOT);
    return USUAL.contains(lower)
        || Stream.of(name, name + ".DefaultSource")
            .anyMatch(
                type ->
                    Connector.classLoader().getResource(type.replace('.', '/') + ".class") != null)
        || sourceNames().contains(lower)
        || context.extensions().hasPythonSource(lower);
  }

  private static Set<String> sourceNames() {
    Set<String> names = new TreeSet<>(EndpointKeys.FILE_FORMATS);
    names.addAll(USUAL);
    try {
      ServiceLoader.load(DataSourceRegister.class, Connector.classLoader())
          .forEach(provider -> names.add(provider.shortName().toLowerCase(Locale.ROOT)));
    } catch (ServiceConfigurationError | LinkageError broken) {
      throw new PipelineException(
          ErrorCode.SPARK_UNSUPPORTED,
          "A data source on the class path cannot be loaded: %s."
              .formatted(Refusals.reason(broken)),
          "Use its build for this version of Spark, with the jars that it depends on.",
          broken);
    }
    return names;
  }
}
