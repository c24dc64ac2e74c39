package io.sluice.frontend.dlt;

import io.sluice.definition.secret.SecretStore;
import io.sluice.definition.yaml.IdleClauses;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.SqlMistake;
import io.sluice.definition.yaml.SqlTokens;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.options.FileOptionKeys;
import io.sluice.options.KafkaClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Turns a call of {@code read_files}, {@code cloud_files} or {@code read_kafka} into a native
 * source.
 */
record DltReaders(SecretStore secrets, FormatByEnding formats, IdleClauses idle) {
  static final String[] CALLS = {"read_files (", "cloud_files (", "read_kafka ("};

  static final List<String> FORMATS =
      List.of("csv", "json", "xml", "parquet", "avro", "orc", "text", "binaryfile", "excel");

  /**
   * How the call is used.
   *
   * @param keepsNames the rows go where a column's name may hold any character
   */
  record Use(boolean isStream, boolean once, boolean keepsNames) {}

  /** Whose defaults a read of files has. */
  enum Kind {
    READ_FILES,
    CLOUD_FILES,
    SPARK
  }

  /** Reads the call, and gives the source without its name and {@code as_stream}. */
  MappingBuilder read(SqlTokens sql, Use use) {
    Location at = sql.location();
    String function = sql.name("a function").toLowerCase(Locale.ROOT);
    List<SqlTokens> positional = new ArrayList<>();
    Map<String, Yaml.Entry> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (SqlTokens argument : sql.group("the arguments").items()) {
      SqlTokens value = argument.ahead(0);
      String key = DltVariables.unquoted(value.until(ahead -> ahead.at("=>")).flat());
      if (value.accept("=>")) {
        add(options, key, value);
      } else {
        positional.add(argument);
      }
    }
    List<String> parameters =
        function.equals("cloud_files")
            ? List.of("path", "format", "options")
            : function.equals("read_files") ? List.of("path") : List.of();
    for (int index = 0; index < positional.size(); index++) {
      if (index == parameters.size()) {
        throw positional.get(index).expected("an option, as name => value");
      } else if (index == 2) {
        addMap(options, positional.get(index));
      } else {
        add(options, parameters.get(index), positional.get(index));
      }
    }
    return function.equals("read_kafka")
        ? kafka(options, at)
        : files(
            options, function.equals("read_files") ? Kind.READ_FILES : Kind.CLOUD_FILES, use, at);
  }

  /** Reads a table's {@code WITH (key = value, ...)}. A key alone is true. */
  Yaml tableOptions(SqlTokens list, Location at) {
    Map<String, Yaml.Entry> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (SqlTokens option : list.items()) {
      String key = option.take("an option").value();
      option.accept("=");
      add(
          options,
          key,
          option.isEmpty() ? SqlTokens.of(new Yaml.Text("true", option.location())) : option);
    }
    return new Yaml.Mapping(List.copyOf(options.values()), at);
  }

  MappingBuilder files(Map<String, Yaml.Entry> options, Kind kind, Use use, Location at) {
    Yaml.Text path = take(options, "path").orElse(null);
    if (path == null) {
      throw new SqlMistake(at, "the call has no path", "Give it as the first argument.");
    }
    Yaml.Text given = take(options, "format").orElseGet(() -> formatByEnding(path, options));
    String format = given.text().toLowerCase(Locale.ROOT);
    if (!FORMATS.contains(format)) {
      throw new SqlMistake(
          given.location(),
          "'%s' is no format of files".formatted(given.text()),
          "It takes %s.".formatted(String.join(", ", FORMATS)));
    }
    Optional<Yaml.Text> schema = take(options, "schema");
    options.values().removeIf(option -> isIdle(option, format, use));
    boolean infers = schema.isEmpty() && isAmong("inferColumnTypes", FileOptionKeys.of(format));
    if (kind == Kind.SPARK) {
      addDefaultsOfSpark(options, format, use, at);
    } else {
      addDefaultsOfAutoLoader(options, kind, infers ? format : "", at);
    }
    if (kind == Kind.CLOUD_FILES && path.text().contains("*")) {
      putDefault(options, "useStrictGlobber", "false", at);
    }
    if (use.keepsNames()) {
      putDefault(options, "keepColumnNames", "true", at);
      // Auto Loader adds no column to a schema that it is given. What does not fit stops the read.
      if (kind == Kind.CLOUD_FILES
          && schema.isPresent()
          && isAmong("schemaEvolutionMode", FileOptionKeys.of(format))) {
        putDefault(options, "schemaEvolutionMode", "none", at);
      }
    }
    return new MappingBuilder(at)
        .put("path", path)
        .put(
            "format", format.equals("json") && !is(options, "multiLine", "true") ? "jsonl" : format)
        .put("schema", schema)
        .putMap("reader_kwargs", options.values());
  }

  private static void addDefaultsOfSpark(
      Map<String, Yaml.Entry> options, String format, Use use, Location at) {
    if (format.equals("csv")) {
      putDefault(options, "header", "false", at);
    }
    if (use.isStream() && isAmong("schemaEvolutionMode", FileOptionKeys.of(format))) {
      putDefault(options, "schemaEvolutionMode", "none", at);
    }
  }

  /** The format is empty unless its columns are inferred. */
  private static void addDefaultsOfAutoLoader(
      Map<String, Yaml.Entry> options, Kind kind, String format, Location at) {
    if (List.of("csv", "json", "xml").contains(format) && !options.containsKey("inferSchema")) {
      putDefault(options, "inferColumnTypes", String.valueOf(kind == Kind.READ_FILES), at);
    }
    if (!format.isEmpty() && !is(options, "schemaEvolutionMode", "none")) {
      putDefault(options, "rescuedDataColumn", "_rescued_data", at);
    }
    // With or without its prefix, it is Auto Loader's option here, and not Spark's.
    options.computeIfPresent(
        "cleanSource",
        (key, own) -> new Yaml.Entry("cloudFiles." + key, own.location(), own.value()));
  }

  private Yaml.Text formatByEnding(Yaml.Text path, Map<String, Yaml.Entry> options) {
    Optional<String> filter =
        Stream.of("pathGlobFilter", "fileNamePattern")
            .flatMap(key -> Stream.ofNullable(options.get(key)))
            .map(option -> ((Yaml.Text) option.value()).text())
            .findFirst();
    return new Yaml.Text(formats.of(path, filter), path.location());
  }

  /** Databricks passes over an option that is meant for another format, or for a stream. */
  private boolean isIdle(Yaml.Entry option, String format, Use use) {
    String key = FileOptionKeys.bare(option.key());
    boolean isOfOtherFormat =
        !isAmong(key, FileOptionKeys.of(format))
            && FORMATS.stream().anyMatch(other -> isAmong(key, FileOptionKeys.of(other)));
    boolean isIdle =
        isOfOtherFormat
            || isAmong(key, FileOptionKeys.IDLE)
            || ((use.once() || !use.isStream())
                && isAmong(
                    key, List.of("maxFilesPerTrigger", "maxBytesPerTrigger", "schemaLocation")));
    if (isIdle) {
      idle.add(option.location(), isOfOtherFormat ? "%s for %s files".formatted(key, format) : key);
    }
    return isIdle;
  }

  private static MappingBuilder kafka(Map<String, Yaml.Entry> options, Location at) {
    Yaml.Entry servers = options.remove("bootstrapServers");
    if (servers != null) {
      options.put(
          KafkaClient.SERVERS,
          new Yaml.Entry(KafkaClient.SERVERS, servers.location(), servers.value()));
    }
    return new MappingBuilder(at).put("format", "kafka").putMap("reader_kwargs", options.values());
  }

  private void addMap(Map<String, Yaml.Entry> options, SqlTokens sql) {
    sql.expect("map");
    List<SqlTokens> items = sql.group("keys and values").items();
    sql.expectEnd("')'");
    if (items.size() % 2 != 0) {
      throw new SqlMistake(
          items.get(items.size() - 1).location(),
          "the map's last key has no value",
          "List keys and values in pairs.");
    }
    for (int index = 0; index < items.size(); index += 2) {
      add(options, items.get(index).constant("an option's key").text(), items.get(index + 1));
    }
  }

  private void add(Map<String, Yaml.Entry> options, String key, SqlTokens value) {
    Location at = value.location();
    Yaml.Text text = valueOf(value, "'%s'".formatted(key));
    // Until Spark 4.1, a string in three quotes was three strings, of which the outer were empty.
    if (isAmong(FileOptionKeys.bare(key), List.of("schema", "schemaHints"))) {
      text = text.withText(text.text().replaceFirst("(?s)^([\"'])(.*)\\1$", "$2"));
    }
    if (options.put(FileOptionKeys.bare(key), new Yaml.Entry(key, at, text)) != null) {
      throw new SqlMistake(at, "'%s' is set twice".formatted(key), "Set it once.");
    }
  }

  /** Constants and {@code secret(scope, key)}, joined by bars or by {@code concat}. */
  private Yaml.Text valueOf(SqlTokens sql, String what) {
    Location at = sql.location();
    List<Yaml.Text> parts = new ArrayList<>();
    do {
      SqlTokens part = sql.until(ahead -> ahead.at("||"));
      if (part.accept("concat")) {
        part.group("the arguments").items().forEach(argument -> parts.add(valueOf(argument, what)));
      } else if (part.accept("secret")) {
        String name =
            part.group("a scope and a key").items().stream()
                .map(item -> item.constant("a secret's name").text())
                .collect(Collectors.joining("/"));
        // One that is missing has been reported.
        parts.add(
            secrets.valueOf(name, at) instanceof Yaml.Text secret
                ? secret
                : new Yaml.Text(name, at));
      } else {
        parts.add(part.constant(what));
      }
      part.expectEnd("',' or ')'");
    } while (sql.accept("||"));
    return new Yaml.Text(
        parts.stream().map(Yaml.Text::text).collect(Collectors.joining()),
        at,
        parts.stream().flatMap(part -> part.traits().stream()).collect(Collectors.toSet()));
  }

  private static Optional<Yaml.Text> take(Map<String, Yaml.Entry> options, String key) {
    return Optional.ofNullable(options.remove(key)).map(entry -> (Yaml.Text) entry.value());
  }

  private static boolean is(Map<String, Yaml.Entry> options, String key, String value) {
    Yaml.Entry option = options.get(key);
    return option != null && ((Yaml.Text) option.value()).text().equalsIgnoreCase(value);
  }

  private static void putDefault(
      Map<String, Yaml.Entry> options, String key, String value, Location at) {
    options.putIfAbsent(key, new Yaml.Entry(key, at, new Yaml.Text(value, at)));
  }

  private static boolean isAmong(String key, List<String> keys) {
    return keys.stream().anyMatch(key::equalsIgnoreCase);
  }
}
