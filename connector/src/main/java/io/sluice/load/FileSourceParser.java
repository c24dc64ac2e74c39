package io.sluice.load;

import io.sluice.spec.FileSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Reads a source of plain files.
 *
 * @param written the identity of each table that the pipeline writes
 */
record FileSourceParser(LoadContext context, Set<String> written) {
  /** The keys that only such sources have. */
  static final List<String> KEYS = List.of("has_header", "infer_schema");

  private static final List<String> FORMATS =
      List.of("csv json jsonl ndjson parquet delta avro orc text xml binaryfile".split(" ", -1));

  Optional<FileSource> parse(Fields source, ReaderSettings settings, boolean isStream) {
    Map<String, String> options = new HashMap<>(settings.options());
    source.required("format", "Set it to one of %s.".formatted(String.join(", ", FORMATS)));
    Optional<String> chosen = source.choice("format", FORMATS);
    if (chosen.isEmpty()) {
      return Optional.empty();
    }
    String format = chosen.get();
    applyFormat(source, format, options);
    String reader = format.contains("json") ? "json" : format;
    return source
        .text("path")
        .flatMap(path -> context.places().fileSource(path, written))
        .map(path -> new FileSource(path, reader, options, settings.schema()));
  }

  private void applyFormat(Fields source, String format, Map<String, String> options) {
    String reason = "does not apply to " + format;
    if (format.equals("csv")) {
      setFlag(source, "has_header", "header", options);
      setFlag(source, "infer_schema", "inferschema", options);
      options.putIfAbsent("header", "true");
      return;
    }
    source.forbid(List.of("has_header"), reason);
    // These always infer their types, so asking for that is no mistake.
    boolean infers = format.contains("json") || format.equals("xml");
    if (!infers || !source.flag("infer_schema").orElse(true)) {
      source.forbid(List.of("infer_schema"), reason);
    }
    if (format.equals("json")) {
      options.putIfAbsent("multiline", "true");
    }
  }

  private void setFlag(Fields source, String key, String option, Map<String, String> options) {
    Optional<String> flag = source.flag(key).map(String::valueOf);
    String earlier = flag.map(value -> options.put(option, value)).orElse(null);
    if (earlier != null && !earlier.equalsIgnoreCase(flag.orElseThrow())) {
      source.forbid(List.of(key), "contradicts reader_kwargs");
    }
  }
}
