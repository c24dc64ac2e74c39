package io.sluice.load;

import io.sluice.spec.SourceSpec;
import io.sluice.spec.SourceSpec.Origin;
import io.sluice.spec.SourceSpec.Selection;
import io.sluice.spec.SourceSpec.Shaping;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads one source of a node. */
final class SourceParser {
  private static final List<String> ORIGINS = List.of("path", "table_name", "node_name");
  private static final List<String> QUALIFIERS = List.of("schema_name", "catalog_name");
  private static final List<String> FILE_KEYS =
      List.of("format", "has_header", "infer_schema", "schema", "schema_definition");
  private static final List<String> SHAPING_KEYS =
      List.of("filter", "selects", "renames", "drops", "drop_duplicates");
  private static final List<String> OTHER_KEYS =
      List.of("name", "type", "as_stream", "reader_kwargs", "variables");
  private static final Fields.Keys KEYS =
      new Fields.Keys(
          "a source",
          Stream.of(
                  ORIGINS,
                  QUALIFIERS,
                  FILE_KEYS,
                  SHAPING_KEYS,
                  OTHER_KEYS,
                  FileSourceParser.KEYS,
                  ExternalSourceParser.KEYS)
              .flatMap(List::stream)
              .toList(),
          Map.of("reader_methods", "Set the reader's options with reader_kwargs."));

  private static final Pattern NOT_NULL_IN_DDL = Pattern.compile("(?i)\\bNOT\\s+NULL\\b");
  private static final Pattern NOT_NULL_IN_JSON = Pattern.compile("\"nullable\"\\s*:\\s*false");

  private final LoadContext context;
  private final Problems problems;
  private final Set<String> written;

  /** Takes the identity of each table that the pipeline writes. */
  SourceParser(LoadContext context, Set<String> written) {
    this.context = context;
    this.problems = context.problems();
    this.written = written;
  }

  Optional<SourceSpec> parse(Yaml source) {
    return Fields.of(source, KEYS, problems).flatMap(this::parse);
  }

  private Optional<SourceSpec> parse(Fields source) {

    Optional<String> name = source.text("name").map(Yaml.Text::text);
    Shaping shaping = shaping(source);
    return origin(source)
        .map(origin -> new SourceSpec(name, source.location(), origin, isStream(source), shaping));
  }

  private Optional<Origin> origin(Fields source) {
    if (ExternalSourceParser.isMeant(source)) {
      return new ExternalSourceParser(context)
          .parse(source, settings(source), isStream(source))
          .map(Origin.class::cast);
    }
    List<String> given = ORIGINS.stream().filter(key -> source.get(key).isPresent()).toList();
    if (given.size() != 1) {
      boolean explained =
          Stream.concat(ORIGINS.stream(), Stream.of("data", "custom_reader"))
              .anyMatch(source::mentions);
      if (given.size() > 1 || !explained) {
        problems.invalid(
            source.location(),
            "a source has " + (given.isEmpty() ? "nothing to read" : String.join(" and ", given)),
            "Give it one of path, table_name and node_name.");
      }
      return Optional.empty();
    }
    return switch (given.get(0)) {
      case "path" -> files(source);
      case "table_name" -> table(source);
      default -> node(source);
    };
  }

  private Optional<Origin> node(Fields source) {
    source.choice("type", List.of("pipeline_node"));
    Stream.of(FILE_KEYS, QUALIFIERS, List.of("reader_kwargs"))
        .forEach(keys -> source.forbid(keys, "does not apply to a node_name source"));
    return source.text("node_name").map(node -> new SourceSpec.NodeOutput(node.text()));
  }

  private Optional<Origin> table(Fields source) {
    source.choice("type", List.of("unity_catalog", "hive_metastore"));
    source.choice("format", List.of("delta"));
    source.forbid(FILE_KEYS.subList(1, FILE_KEYS.size()), "does not apply to a table");
    Map<String, String> options = readerOptions(source);
    return source
        .text("table_name")
        .flatMap(
            table ->
                context
                    .warehouse()
                    .locate(table, source.text("schema_name"), source.text("catalog_name")))
        .map(path -> new SourceSpec.Table(path, options));
  }

  private Optional<Origin> files(Fields source) {
    source.choice("type", List.of("file"));
    source.forbid(QUALIFIERS, "does not apply to a path");
    if (source
        .text("format")
        .filter(format -> format.text().equalsIgnoreCase("delta"))
        .isPresent()) {
      source.forbid(FILE_KEYS.subList(1, FILE_KEYS.size()), "does not apply to delta");
      return source
          .text("path")
          .flatMap(path -> context.places().deltaSource(path, written))
          .map(path -> new SourceSpec.Table(path, readerOptions(source)));
    }
    return new FileSourceParser(context, written)
        .parse(source, settings(source), isStream(source))
        .map(Origin.class::cast);
  }

  private ReaderSettings settings(Fields source) {
    return new ReaderSettings(readerOptions(source), schema(source));
  }

  private static boolean isStream(Fields source) {
    return source.flag("as_stream").orElse(false);
  }

  private Optional<String> schema(Fields source) {
    if (source.get("schema").isPresent()) {
      source.forbid(List.of("schema_definition"), "is another name for 'schema', which is set");
    }
    Optional<Yaml> declared = source.get("schema").or(() -> source.get("schema_definition"));
    Optional<String> schema = declared.flatMap(new SchemaParser(problems)::parse);
    if (schema.filter(SourceParser::forbidsNull).isPresent()) {
      problems.unsupported(
          declared.orElseThrow().location(),
          "'nullable: false' or NOT NULL in a source's schema",
          "Spark's readers ignore it; add an expectation such as 'id IS NOT NULL'.");
    }
    return schema;
  }

  private static boolean forbidsNull(String schema) {
    return schema.stripLeading().startsWith("{")
        ? NOT_NULL_IN_JSON.matcher(schema).find()
        : NOT_NULL_IN_DDL.matcher(SqlMask.of(schema)).find();
  }

  private Map<String, String> readerOptions(Fields source) {
    Map<String, String> options = new HashMap<>();
    for (Yaml.Entry option : source.entries("reader_kwargs")) {
      // Spark ignores the case of its own options; Hadoop's dotted settings keep theirs.
      String key =
          option.key().contains(".") ? option.key() : option.key().toLowerCase(Locale.ROOT);
      if (key.equals("path") || key.equals("paths") || options.containsKey(key)) {
        problems.invalid(option.location(), "'%s' is set twice".formatted(key), "Set it once.");
      } else if (option.value() instanceof Yaml.Text value) {
        options.put(key, value.text()); // May be blank: a tab is a separator.
      } else {
        problems.text(option.value(), "'%s'".formatted(option.key()));
      }
    }
    return options;
  }

  private Shaping shaping(Fields source) {
    Map<String, String> renames = new LinkedHashMap<>();
    for (Yaml.Entry rename : source.entries("renames")) {
      problems
          .text(rename.value(), "the new name of '%s'".formatted(rename.key()))
          .ifPresent(name -> renames.put(rename.key(), name.text()));
    }
    return new Shaping(
        source.text("filter").map(Yaml.Text::text),
        selects(source),
        renames,
        words(source, "drops"),
        duplicates(source));
  }

  private List<Selection> selects(Fields source) {
    if (source.get("selects").orElse(null) instanceof Yaml.Mapping aliases) {
      return aliases.entries().stream()
          .map(
              entry ->
                  new Selection(
                      entry.key(), problems.text(entry.value(), "an alias").map(Yaml.Text::text)))
          .toList();
    }
    return words(source, "selects").stream()
        .map(expression -> new Selection(expression, Optional.empty()))
        .toList();
  }

  private static Optional<List<String>> duplicates(Fields source) {
    if (source.get("drop_duplicates").orElse(null) instanceof Yaml.Sequence) {
      return Optional.of(words(source, "drop_duplicates")).filter(columns -> !columns.isEmpty());
    }
    return source.flag("drop_duplicates").orElse(false) ? Optional.of(List.of()) : Optional.empty();
  }

  private static List<String> words(Fields source, String key) {
    return source.texts(key).stream().map(Yaml.Text::text).toList();
  }
}
