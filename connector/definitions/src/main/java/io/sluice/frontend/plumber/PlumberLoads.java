package io.sluice.frontend.plumber;

import io.sluice.definition.secret.SecretUses;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Yaml;
import io.sluice.options.KafkaClient;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Turns a load action into its view's node. */
record PlumberLoads(PlumberNode node, PlumberContext context) {
  private static final Pattern FILE_NAMES = Pattern.compile("(.*[^/])/(\\*\\.[\\w.]+)");
  private static final String NAME_FILTER = "pathGlobFilter";

  /** The older keys of a cloudfiles source, each with its option. */
  private static final Map<String, String> OLD_OPTIONS =
      new TreeMap<>(
          Map.of(
              "schema_location",
              "schemaLocation",
              "schema_infer_column_types",
              "inferColumnTypes",
              "max_files_per_trigger",
              "maxFilesPerTrigger",
              "schema_evolution_mode",
              "schemaEvolutionMode",
              "rescue_data_column",
              "rescuedDataColumn"));

  private static final Map<String, Fields.Keys> KINDS =
      Map.of(
          "cloudfiles",
              keys(
                  "cloudfiles",
                  "path format options reader_options format_options schema schema_file "
                      + String.join(" ", OLD_OPTIONS.keySet())),
          "delta",
              keys("delta", "catalog schema database table options where_clause select_columns"),
          "sql", keys("sql", "sql sql_path"),
          "jdbc", keys("jdbc", "url user password driver query table"),
          "kafka", keys("kafka", "bootstrap_servers subscribe subscribePattern assign options"),
          "python", keys("python", "module_path function_name parameters"),
          "custom_datasource",
              keys("custom_datasource", "module_path custom_datasource_class options"));

  void fill() {
    Optional<Yaml> source = node.action().keys().required("source", "Say what it loads.");
    if (source.orElse(null) instanceof Yaml.Text sql) {
      PlumberTransforms.query(node, sql, true, context);
    } else {
      source
          .flatMap(keys -> context.typed(keys, "a load's source", KINDS))
          .ifPresent(typed -> read(typed.getKey(), typed.getValue()));
    }
    context.metadata().addTo(node);
  }

  private void read(String type, Fields source) {
    Optional<Boolean> streams =
        node.action()
            .streams()
            .or(() -> source.choice("readMode", List.of("batch", "stream")).map("stream"::equals));
    boolean isFixed = List.of("cloudfiles", "kafka", "jdbc").contains(type);
    if (isFixed && streams.equals(Optional.of(type.equals("jdbc")))) {
      context.invalid(
          node.action().keys().get("readMode").map(Yaml::location).orElse(source.location()),
          "a %s load is always a %s".formatted(type, type.equals("jdbc") ? "batch" : "stream"),
          "Remove its readMode.");
    }
    switch (type) {
      case "cloudfiles" -> node.read(files(source), true);
      case "delta" ->
          context
              .tableName(source)
              .ifPresent(table -> node.read(delta(source, table), streams.orElse(false)));
      case "sql" ->
          context
              .query(node.action(), source)
              .ifPresent(sql -> PlumberTransforms.query(node, sql, true, context));
      case "jdbc" -> node.read(jdbc(source), false);
      case "kafka" -> node.read(kafka(source), true);
      case "python" -> function(source, streams.orElse(false));
      default -> dataSource(source, streams.orElse(true));
    }
  }

  /** Python streams if it returns a stream, and a class if it is told to. */
  private void function(Fields source, boolean classStreams) {
    String name = source.string("function_name").orElse("get_df");
    List<Yaml.Entry> parameters = source.entries("parameters");
    PlumberPython.Member function =
        source
            .requiredText("module_path", "Name the Python file.")
            .map(file -> new PlumberPython.Member(file, name))
            .orElse(null);
    if (function != null
        && !context.python().readsClass(node, function, parameters, classStreams)) {
      new PlumberFunctions(node, context).view(function, parameters);
      if (node.action().refusal().isPresent()) {
        node.read(new MappingBuilder(source.location()), classStreams);
      }
    }
  }

  private void dataSource(Fields source, boolean streams) {
    List<Yaml.Entry> options = source.entries("options");
    PlumberPython.Member type =
        PlumberPython.Member.of(source, "module_path", "custom_datasource_class").orElse(null);
    if (type != null && !context.python().readsClass(node, type, options, streams)) {
      MappingBuilder read = new MappingBuilder(source.location());
      new PlumberFunctions(node, context)
          .dataSource(type)
          .ifPresent(format -> read.put("format", format));
      node.read(read.putMap("reader_kwargs", options), streams);
    }
  }

  private MappingBuilder files(Fields source) {
    Optional<Yaml.Text> format =
        source.requiredText("format", "Name the files' format, such as csv.");
    PlumberSchemas schemas = new PlumberSchemas(node.action(), context);
    Map<String, Yaml.Entry> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (Map.Entry<String, String> old : OLD_OPTIONS.entrySet()) {
      String key = "cloudFiles." + old.getValue();
      source
          .get(old.getKey())
          .ifPresent(value -> options.put(key, new Yaml.Entry(key, value.location(), value)));
    }
    for (String section : List.of("options", "reader_options", "format_options")) {
      String own = section.equals("format_options") ? format.map(Yaml.Text::text).orElse("") : "";
      String prefix = "(?i)^%s\\.".formatted(Pattern.quote(own));
      for (Yaml.Entry option : source.entries(section)) {
        String key =
            option.key().replaceFirst(prefix, "").replace("rescueDataColumn", "rescuedDataColumn");
        Yaml value =
            key.equalsIgnoreCase("cloudFiles.schemaHints")
                ? schemas.hints(option.value())
                : option.value();
        options.put(key, new Yaml.Entry(key, option.location(), value));
      }
    }
    if (source.mentions("schema")) {
      source.forbid("schema_file", "cannot stand beside 'schema'");
    }

    Optional<Yaml> schema =
        source
            .get("schema")
            .map(given -> given.at("file").orElse(given))
            .or(() -> source.get("schema_file"))
            .map(schemas::hints);
    Yaml path =
        source
            .requiredText("path", "Name the folder, or a pattern of files.")
            .<Yaml>map(given -> folderOf(given, options))
            .orElse(new Yaml.Refused(source.location()));
    return new MappingBuilder(source.location())
        .put("path", path)
        .put("format", format.<Yaml>map(given -> given).orElse(new Yaml.Refused(source.location())))
        .put("schema", schema)
        .putMap("reader_kwargs", options.values());
  }

  /** Unless its globber is strict, Auto Loader lets {@code /*.csv} match in every subfolder too. */
  private static Yaml.Text folderOf(Yaml.Text path, Map<String, Yaml.Entry> options) {
    Yaml.Entry strict = options.remove("cloudFiles.useStrictGlobber");
    Matcher names = FILE_NAMES.matcher(path.text());
    if (!names.matches()
        || options.containsKey(NAME_FILTER)
        || (strict != null && strict.value().wordAt().equalsIgnoreCase("true"))) {
      return path;
    }
    options.put(
        NAME_FILTER, new Yaml.Entry(NAME_FILTER, path.location(), path.withText(names.group(2))));
    return path.withText(names.group(1));
  }

  private MappingBuilder delta(Fields source, Yaml.Text table) {
    if (table.isSecret()) {
      SecretUses.refuse(table.location(), "a table's name", context.problems());
    }
    List<Yaml.Text> conditions = source.oneOrMore("where_clause");
    List<Yaml.Entry> options = source.entries("options");
    MappingBuilder read =
        PlumberDatasets.source(context.datasets().table(node.action(), table), table.location());
    if (!options.isEmpty()) {
      read.put("reader_kwargs", source.get("options"));
    }
    if (!conditions.isEmpty()) {
      // The line break ends a comment.
      String filter =
          conditions.stream()
              .map(condition -> "(" + PlumberValues.pasted(condition).text() + "\n)")
              .collect(Collectors.joining(" AND "));
      read.put("filter", PlumberValues.derived(filter, conditions.get(0).location(), conditions));
    }
    return read.put("selects", source.texts("select_columns"));
  }

  private static MappingBuilder jdbc(Fields source) {
    MappingBuilder options = new MappingBuilder(source.location());
    options.put(
        "url", source.required("url", "Set it as in jdbc:postgresql://host:5432/database."));
    List.of("user", "password", "driver").forEach(key -> options.put(key, source.get(key)));
    options.put("query", PlumberValues.pasted(source.get("query")));
    if (!source.mentions("query")) {
      options.put("dbtable", source.required("table", "Name it, or give a 'query'."));
    }
    return new MappingBuilder(source.location())
        .put("format", "jdbc")
        .put("reader_kwargs", options.build());
  }

  private static MappingBuilder kafka(Fields source) {
    MappingBuilder options = new MappingBuilder(source.location());
    options.put(
        KafkaClient.SERVERS,
        source.required("bootstrap_servers", "List the brokers as host:port."));
    List.of("subscribe", "subscribePattern", "assign")
        .forEach(key -> options.put(key, source.get(key)));
    return new MappingBuilder(source.location())
        .put("format", "kafka")
        .put("reader_kwargs", options.putAll(source.entries("options")).build());
  }

  private static Fields.Keys keys(String type, String own) {
    return Fields.Keys.of("a %s source".formatted(type), "type readMode " + own);
  }
}
