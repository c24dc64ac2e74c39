package io.sluice.definition.source;

import static io.sluice.definition.keys.EndpointKeys.FILE_FORMATS;

import io.sluice.definition.expand.LoadContext;
import io.sluice.definition.source.ReaderParser.Settings;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Yaml;
import io.sluice.name.Names;
import io.sluice.options.FileOptionKeys;
import io.sluice.pipeline.FileSource;
import io.sluice.spec.FileOptions;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Reads a source of plain files.
 *
 * @param written the identity of each table that the pipeline writes
 */
public record FileSourceParser(LoadContext context, Set<String> written) {
  /** The keys that only such sources have. */
  public static final List<String> KEYS = List.of("has_header", "infer_schema", "schema_location");

  private static final List<String> UNTYPED = List.of("csv", "excel", "json", "xml");
  private static final List<String> WITHOUT_COLUMNS = List.of("text", "binaryfile");

  /** Options that make other columns of the same folder. */
  private static final List<String> CHOOSING_COLUMNS =
      List.of(
          "pathglobfilter",
          FileOptions.RECURSIVE,
          "header",
          "dataaddress",
          "rowtag",
          "attributeprefix",
          "valuetag",
          "excludeattribute",
          "ignorenamespace");

  Optional<FileSource> parse(Fields source, Settings settings, boolean isStream) {
    Optional<String> chosen = format(source);
    if (chosen.isEmpty()) {
      return Optional.empty();
    }
    String format = FileOptionKeys.readerOf(chosen.get());
    FileOptionParser parser = new FileOptionParser(context.problems(), source, format, isStream);
    Map<String, String> options = parser.parse(settings.options());
    parser.checks().checkTogether(options, settings.schema().isPresent());
    applyFormat(source, format, options);
    if (chosen.get().equals("json")) {
      options.put("layout", "document"); // Only to tell the user when a file is otherwise.
    }
    // As in Spark and Auto Loader, text has types only in a batch of JSON or XML, or if asked for.
    options.putIfAbsent(
        FileOptions.INFER_TYPES,
        String.valueOf(format.equals("excel") || (!isStream && !format.equals("csv"))));
    if (!WITHOUT_COLUMNS.contains(format)) {
      applyEvolution(options, settings.schema().isPresent(), isStream);
    }
    applySchemaLocation(source, format, options, isStream);
    resolveArchives(source, options);
    return source
        .text("path")
        .flatMap(path -> context.paths().fileSource(path, written))
        .map(
            path ->
                new FileSource(
                    path, format, options, settings.schema(), isStream, shapedNames(source)));
  }

  private Optional<String> format(Fields source) {
    source.required("format", "Set it to one of %s.".formatted(String.join(", ", FILE_FORMATS)));
    return source.choice("format", FILE_FORMATS);
  }

  private void applyFormat(Fields source, String format, Map<String, String> options) {
    String reason = "does not apply to " + format;
    if (format.equals("csv") || format.equals("excel")) {
      set(source, "has_header", source.flag("has_header"), "header", options);
      options.putIfAbsent("header", "true");
    } else {
      source.forbid("has_header", reason);
    }
    if (UNTYPED.contains(format)) {
      set(source, "infer_schema", source.flag("infer_schema"), FileOptions.INFER_TYPES, options);
    } else if (WITHOUT_COLUMNS.contains(format)) {
      source.forbid("infer_schema", reason);
    } else if (!source.flag("infer_schema").orElse(true)) {
      source.forbid("infer_schema", "cannot be false: %s files have types".formatted(format));
    }
    if (format.equals("xml") && !options.containsKey("rowtag")) {
      context.invalid(
          source.location(),
          "an xml source has no rowTag",
          "Name the element of one row: reader_kwargs: {rowTag: item}.");
    }
  }

  private void applyEvolution(Map<String, String> options, boolean hasSchema, boolean isStream) {
    String asked = options.getOrDefault(FileOptions.EVOLUTION, "").toLowerCase(Locale.ROOT);
    if (asked.equals("rescue") || (isStream && !asked.equals("none"))) {
      options.putIfAbsent(FileOptions.RESCUED_COLUMN, "_rescued_data");
    }
    options.putIfAbsent(FileOptions.EVOLUTION, hasSchema ? "none" : "addnewcolumns");
  }

  /** Sources may share a location, so each has a file there, named after what it reads. */
  private void applySchemaLocation(
      Fields source, String format, Map<String, String> options, boolean isStream) {
    if (!isStream) {
      source.forbid("schema_location", "applies only to a stream");
      return;
    }
    Optional<Yaml.Text> key = source.text("schema_location");
    set(source, "schema_location", key.map(Yaml.Text::text), FileOptions.SCHEMA_LOCATION, options);
    String location = options.remove(FileOptions.SCHEMA_LOCATION);
    Optional<Yaml.Text> path = source.text("path");
    if (location != null && path.isPresent()) {
      Map<String, String> reading = new TreeMap<>(options);
      reading.keySet().retainAll(CHOOSING_COLUMNS);
      String name =
          Names.folderFor(
              String.join(
                  "\n",
                  context.pipelineName(),
                  context.paths().portable(path.get().text()),
                  format,
                  reading.toString()));
      context
          .paths()
          .target(key.orElse(new Yaml.Text(location, source.location())))
          .ifPresent(
              folder ->
                  options.put(FileOptions.SCHEMA_LOCATION, folder + "/_schemas/" + name + ".json"));
    }
  }

  private void resolveArchives(Fields source, Map<String, String> options) {
    for (String option : List.of(FileOptions.ARCHIVE, FileOptions.MOVED_TO)) {
      options.computeIfPresent(
          option,
          (key, folder) ->
              context.paths().target(new Yaml.Text(folder, source.location())).orElse(folder));
    }
  }

  private static Set<String> shapedNames(Fields source) {
    Set<String> names = new HashSet<>();
    if (source.get("renames").orElse(null) instanceof Yaml.Mapping renames) {
      renames.entries().forEach(entry -> names.add(entry.key()));
    }
    if (source.get("drops").orElse(null) instanceof Yaml.Sequence) {
      source.texts("drops").forEach(name -> names.add(name.text()));
    }
    return names;
  }

  private static void set(
      Fields source, String key, Optional<?> value, String option, Map<String, String> options) {
    String earlier = value.map(given -> options.put(option, given.toString())).orElse(null);
    if (earlier != null && !earlier.equalsIgnoreCase(value.orElseThrow().toString())) {
      source.forbid(List.of(key), "contradicts reader_kwargs");
    }
  }
}
