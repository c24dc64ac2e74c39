package io.sluice.frontend.dlt;

import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.definition.python.PythonFailure;
import io.sluice.definition.python.PythonNames;
import io.sluice.definition.secret.SecretStore;
import io.sluice.definition.yaml.DefinitionPaths;
import io.sluice.definition.yaml.IdleClauses;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.SqlMistake;
import io.sluice.definition.yaml.SqlTokens;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.expr.sql.IdentifierClauses;
import io.sluice.name.Names;
import io.sluice.options.FileOptionKeys;
import io.sluice.stored.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Turns what Python reads into native sources, as the same read in SQL would be. */
public record PythonReads(
    Supplier<DltCatalog> catalog, DltReaders readers, DltVariables variables, PythonTexts texts) {
  /**
   * What a read stands for.
   *
   * @param sources by the names that the SQL has for them
   */
  record Meaning(Map<String, Yaml.Mapping> sources, List<FlowQuery.Read> reads, String sql) {}

  /** Equal for two reads of the same rows. */
  static String keyOf(Yaml.Mapping source) {
    return Json.write(source.without(Set.of("name")).plain(Yaml.Text::text));
  }

  static Yaml.Text select(List<String> table, boolean isStream, Location at) {
    return new Yaml.Text("SELECT * FROM " + from(table, isStream), at);
  }

  static String from(List<String> table, boolean isStream) {
    String name = table.stream().map(Names::quoted).collect(Collectors.joining("."));
    return isStream ? "STREAM(%s)".formatted(name) : name;
  }

  /**
   * For another front end, without {@code as_stream}. That of a table has only the options.
   *
   * @throws SqlMistake if the read makes no sense
   */
  public static MappingBuilder sourceOf(
      JsonNode read, SecretStore secrets, DefinitionPaths paths, IdleClauses idle) {
    Location at = PythonFailure.locationOf(read);
    Map<String, Yaml.Entry> options =
        optionsOf(read, new PythonTexts(secrets, paths.problems().marks()));
    if (read.has("table")) {
      MappingBuilder source = new MappingBuilder(at);
      return options.isEmpty() ? source : source.putMap("reader_kwargs", options.values());
    }
    return load(
        new DltReaders(secrets, new FormatByEnding(paths), idle),
        read.path("format").asText(),
        options,
        new DltReaders.Use(read.path("stream").asBoolean(), false, true),
        at);
  }

  Meaning meaningOf(JsonNode read, DltFlow flow) {
    Location at = PythonFailure.locationOf(read);
    if (read.has("sql")) {
      Set<String> views = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
      read.path("views").forEach(view -> views.add(view.asText()));
      return ofSql(statementOf(read), views, flow);
    }
    boolean isStream = read.path("stream").asBoolean();
    Map<String, Yaml.Entry> options = optionsOf(read, texts);
    if (read.has("table")) {
      List<String> name = PythonNames.partsOf(read.path("table").asText(), at);
      Meaning table = ofSql(select(name, isStream, at), Set.of(), flow);
      if (!options.isEmpty()) {
        Yaml given = new Yaml.Mapping(List.copyOf(options.values()), at);
        table.sources().replaceAll((key, source) -> source.with("reader_kwargs", given));
      }
      return table;
    }
    MappingBuilder source =
        load(
                readers,
                read.path("format").asText(),
                options,
                new DltReaders.Use(isStream, flow.once(), true),
                at)
            .put("as_stream", String.valueOf(isStream && !flow.once()));
    return new Meaning(Map.of("", source.build()), List.of(), "");
  }

  /** With its variables in place, unless the call has arguments for its parameters. */
  Yaml.Text statementOf(JsonNode read) {
    Location at = PythonFailure.locationOf(read);
    List<SqlTokens> statements =
        SqlTokens.of(new Yaml.Text(read.path("sql").asText(), at)).statements();
    if (statements.size() != 1) {
      throw new SqlMistake(at, "spark.sql takes one statement", "Call it once for each.");
    }
    Yaml.Text sql =
        (read.path("arguments").asBoolean()
                ? Optional.of(statements.get(0))
                : variables.expand(statements.get(0), Map.of()))
            .orElseThrow(
                () -> new SqlMistake(at, "a variable of the query has no value", "Give it one."))
            .text();
    return sql.withText(IdentifierClauses.folded(sql.text()));
  }

  private Meaning ofSql(Yaml.Text sql, Set<String> views, DltFlow flow) {
    DltQuery query = DltQuery.ofPython(flow.withQuery(sql), catalog.get(), readers, views);
    Map<String, Yaml.Mapping> sources = new LinkedHashMap<>();
    for (Yaml source : query.sources()) {
      sources.put("{sources.%s}".formatted(source.wordAt("name")), (Yaml.Mapping) source);
    }
    return new Meaning(sources, new ArrayList<>(query.reads()), query.sql().text());
  }

  private static Map<String, Yaml.Entry> optionsOf(JsonNode read, PythonTexts texts) {
    Location at = PythonFailure.locationOf(read);
    Map<String, Yaml.Entry> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (Map.Entry<String, JsonNode> option : read.path("options").properties()) {
      Yaml.Text value = texts.of(option.getValue().asText(), at);
      options.put(FileOptionKeys.bare(option.getKey()), new Yaml.Entry(option.getKey(), at, value));
    }
    texts.at(read, "schema", at).ifPresent(ddl -> options.put("schema", entry("schema", ddl)));
    return options;
  }

  private static MappingBuilder load(
      DltReaders readers,
      String given,
      Map<String, Yaml.Entry> options,
      DltReaders.Use use,
      Location at) {
    String format = given.toLowerCase(Locale.ROOT).replace("com.databricks.spark.", "");
    if (format.equals("cloudfiles")) {
      if (!use.isStream() || !options.containsKey("format") || !options.containsKey("path")) {
        throw new SqlMistake(
            at,
            "cloudFiles is a stream, and needs a path and the option cloudFiles.format",
            "Write spark.readStream.format(\"cloudFiles\").option(\"cloudFiles.format\","
                + " \"json\").load(path).");
      }
      return readers.files(options, DltReaders.Kind.CLOUD_FILES, use, at);
    }
    if (DltReaders.FORMATS.contains(format)) {
      options.put("format", entry("format", new Yaml.Text(format, at)));
      return readers.files(options, DltReaders.Kind.SPARK, use, at);
    }
    MappingBuilder source = new MappingBuilder(at).put("format", format);
    for (String key : List.of("path", "schema")) {
      source.put(key, Optional.ofNullable(options.remove(key)).map(Yaml.Entry::value));
    }
    return options.isEmpty() ? source : source.putMap("reader_kwargs", options.values());
  }

  private static Yaml.Entry entry(String key, Yaml value) {
    return new Yaml.Entry(key, value.location(), value);
  }
}
