package io.sluice.definition.source;

import io.sluice.definition.expand.LoadContext;
import io.sluice.definition.expand.Warehouse;
import io.sluice.definition.keys.EndpointKeys;
import io.sluice.definition.source.ReaderParser.Settings;
import io.sluice.definition.step.SqlParser;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.SqlLimits;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.error.PipelineException;
import io.sluice.options.ReadParser;
import io.sluice.pipeline.SourceSpec;
import io.sluice.pipeline.SourceSpec.Origin;
import io.sluice.pipeline.SourceSpec.Selection;
import io.sluice.pipeline.SourceSpec.Shaping;
import io.sluice.pipeline.Step;
import io.sluice.spec.Format;
import io.sluice.spec.ReadOptions;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * Reads one source of a node.
 *
 * @param onInput hears of each input that a query mentions
 */
public record SourceParser(
    LoadContext context, WrittenTables written, BiConsumer<Step.Input, Location> onInput) {
  private static final List<String> ORIGINS = List.of("path", "table_name", "node_name", "sql");
  private static final List<String> READER_KEYS = List.of("reader_kwargs", "reader_methods");
  private static final List<String> COMMON_KEYS =
      List.of(
          "name",
          "type",
          "as_stream",
          "variables",
          "filter",
          "selects",
          "renames",
          "drops",
          "drop_duplicates");
  private static final Fields.Keys KEYS = Fields.Keys.of(EndpointKeys.SOURCE);

  /** Before the source is read, and without reporting its mistakes. */
  public static boolean streams(Yaml source) {
    return source.wordAt("as_stream").equalsIgnoreCase("true");
  }

  public Optional<SourceSpec> parse(Yaml source) {
    return Fields.of(source, KEYS, context.problems()).flatMap(this::parse);
  }

  private Optional<SourceSpec> parse(Fields source) {
    boolean isStream = source.flag("as_stream").orElse(false);
    Optional<String> name = source.string("name");
    Shaping shaping = shaping(source);
    return origin(source, isStream)
        .map(origin -> new SourceSpec(name, source.location(), origin, isStream, shaping));
  }

  private Optional<? extends Origin> origin(Fields source, boolean isStream) {
    if (new ExternalSourceParser(context).isMeant(source)) {
      source.forbid(List.of("node_name", "whole_sink"), "does not apply to this source");
      return new ExternalSourceParser(context).parse(source, settings(source), isStream);
    }
    List<String> given = ORIGINS.stream().filter(key -> source.get(key).isPresent()).toList();
    if (given.size() != 1) {
      if (given.size() > 1
          || Stream.concat(ORIGINS.stream(), ExternalSourceParser.KEYS.stream())
              .noneMatch(source::mentions)) {
        context.invalid(
            source.location(),
            "a source has " + (given.isEmpty() ? "nothing to read" : String.join(" and ", given)),
            "Give it one of path, table_name, node_name, sql and data.");
      }
      return Optional.empty();
    }
    return switch (given.get(0)) {
      case "path" ->
          source.string("format").orElse("").equalsIgnoreCase("delta")
              ? delta(source, isStream)
              : files(source, isStream);
      case "table_name" -> table(source, isStream);
      case "node_name" -> node(source, isStream);
      default -> query(source);
    };
  }

  private Optional<Origin> node(Fields source, boolean isStream) {
    source.choice("type", List.of("pipeline_node"));
    allowOnly(source, "a node_name source", List.of("node_name", "whole_sink"), READER_KEYS);
    Optional<String> node = source.string("node_name");
    Format format = node.flatMap(written::formatOf).orElse(Format.DELTA);
    Map<String, String> options = tableOptions(source, format, isStream);
    return node.map(
        name -> new SourceSpec.NodeOutput(name, options, source.flag("whole_sink").orElse(false)));
  }

  private Optional<Origin> query(Fields source) {
    source.choice("type", List.of("sql"));
    allowOnly(source, "a query", List.of("sql"), List.of());
    SqlParser parser = new SqlParser(context, this::checkInputOfQuery);
    return source.text("sql").map(parser::parse).map(SourceSpec.Query::new);
  }

  private void checkInputOfQuery(Step.Input input, Location location) {
    if (input instanceof Step.Node) {
      onInput.accept(input, location);
    } else {
      context.invalid(
          location,
          "a source's query cannot read " + input.placeholder(),
          "Move it to a step of the transformer.");
    }
  }

  private Optional<Origin> table(Fields source, boolean isStream) {
    source.choice("type", List.of("unity_catalog", "hive_metastore"));
    allowOnly(
        source,
        "a table",
        List.of("table_name", "format", "schema_name", "catalog_name"),
        READER_KEYS);
    Optional<Format> given =
        source
            .choice("format", List.of("delta", "parquet", "orc", "avro"))
            .map(name -> Format.valueOf(name.toUpperCase(Locale.ROOT)));
    Warehouse warehouse = context.warehouse();
    Optional<List<String>> name =
        source
            .text("table_name")
            .flatMap(
                table ->
                    warehouse.name(table, source.text("schema_name"), source.text("catalog_name")));
    if (name.isEmpty()) {
      return Optional.empty();
    }
    String path = warehouse.locate(name.get());
    Origin own = written.byPath().get(path);
    Format format =
        given.orElse(own instanceof SourceSpec.Table table ? table.format() : Format.DELTA);
    Map<String, String> options = tableOptions(source, format, isStream);
    return Optional.of(
        own instanceof SourceSpec.NodeOutput view
            ? new SourceSpec.NodeOutput(view.node(), options, true)
            : new SourceSpec.Table(path, format, options, own == null ? name.get() : List.of()));
  }

  private Optional<Origin> delta(Fields source, boolean isStream) {
    source.choice("type", List.of("file"));
    allowOnly(source, "delta", List.of("path", "format"), READER_KEYS);
    Map<String, String> options = tableOptions(source, Format.DELTA, isStream);
    return source
        .text("path")
        .flatMap(path -> context.paths().deltaSource(path, written.identities()))
        .map(path -> new SourceSpec.Table(path, Format.DELTA, options, List.of()));
  }

  private Optional<Origin> files(Fields source, boolean isStream) {
    source.choice("type", List.of("file"));
    allowOnly(
        source,
        "a path",
        List.of("path", "format", "schema", "schema_definition", "reader_kwargs", "reader_methods"),
        FileSourceParser.KEYS);
    return new FileSourceParser(context, written.identities())
        .parse(source, settings(source), isStream)
        .map(Origin.class::cast);
  }

  /** The connector reads tables, so its parser judges their options. */
  private Map<String, String> tableOptions(Fields source, Format format, boolean isStream) {
    Optional<Yaml> given = source.get("reader_kwargs").or(() -> source.get("reader_methods"));
    if (given.isEmpty()) {
      return Map.of();
    }
    Settings settings = settings(source);
    if (settings.schema().isPresent()) {
      context.invalid(
          given.get().location(),
          "a table has its own schema",
          "Remove it, and cast the columns in selects.");
    }
    Map<String, String> options = new HashMap<>(settings.options());
    options.put(ReadOptions.FORMAT.key(), format.label());
    try {
      ReadParser.check(options, isStream);
    } catch (PipelineException refusal) {
      context
          .problems()
          .add(
              given.get().location(),
              refusal.code(),
              refusal.problem().replaceFirst("^Cannot read '[^']*': (.*)\\.$", "$1"),
              refusal.remedy());
    }
    return Map.copyOf(settings.options());
  }

  private Settings settings(Fields source) {
    return ReaderParser.parse(source, context.problems());
  }

  private static void allowOnly(
      Fields source, String kind, List<String> own, List<String> further) {
    source.forbid(
        KEYS.known().stream()
            .filter(
                key -> !own.contains(key) && !further.contains(key) && !COMMON_KEYS.contains(key))
            .toList(),
        "does not apply to " + kind);
  }

  private Shaping shaping(Fields source) {
    Map<String, String> renames = new LinkedHashMap<>();
    for (Yaml.Entry rename : source.entries("renames")) {
      context
          .problems()
          .text(rename.value(), "the new name of '%s'".formatted(rename.key()))
          .ifPresent(name -> renames.put(rename.key(), name.text()));
    }
    source.text("filter").ifPresent(SqlLimits::checkComments);
    return new Shaping(
        source.string("filter"),
        selects(source),
        renames,
        source.strings("drops"),
        duplicates(source));
  }

  private List<Selection> selects(Fields source) {
    if (source.get("selects").orElse(null) instanceof Yaml.Mapping aliases) {
      return aliases.entries().stream()
          .map(
              entry ->
                  new Selection(
                      entry.key(),
                      context.problems().text(entry.value(), "an alias").map(Yaml.Text::text)))
          .toList();
    }
    return source.strings("selects").stream()
        .map(expression -> new Selection(expression, Optional.empty()))
        .toList();
  }

  private static Optional<List<String>> duplicates(Fields source) {
    if (source.get("drop_duplicates").orElse(null) instanceof Yaml.Sequence) {
      return Optional.of(source.strings("drop_duplicates")).filter(columns -> !columns.isEmpty());
    }
    return source.flag("drop_duplicates").orElse(false) ? Optional.of(List.of()) : Optional.empty();
  }
}
