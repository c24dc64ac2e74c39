package io.sluice.options;

import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.error.Limit;
import io.sluice.spec.OptionTrait;
import io.sluice.spec.ProvenanceOptions;
import io.sluice.spec.Refresh;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.SinkSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads the option {@code sinks}: each entry becomes the options of one more sink. */
record FurtherSinks(OptionValues values) {

  List<OptionValues> entries() {
    JsonOption json = new JsonOption(values, SinkOptions.SINKS);
    List<OptionValues> entries = new ArrayList<>();
    for (JsonNode entry : json.entries()) {
      values.require(Limit.SINKS, entries.size() + 2, SinkOptions.SINKS.key());
      String name = "sinks[%d]".formatted(entries.size());
      if (!entry.isObject()) {
        throw json.invalid(name + " is not an object");
      }
      List<Map.Entry<String, String>> options = new ArrayList<>();
      flatten("", entry, options);
      Map<String, String> distinct = new HashMap<>();
      options.forEach(option -> distinct.putIfAbsent(option.getKey(), option.getValue()));
      OptionValues sink = WriteParser.valuesOf(distinct, name + ".");
      options.forEach(option -> sink.add(option.getKey(), option.getValue()));
      sink.forbid(
          OptionTrait.WHOLE_WRITE.options(),
          "belongs to the whole write",
          "Set it beside the option sinks, where it applies to every sink.");
      entries.add(sink);
    }
    return entries;
  }

  /**
   * A custom writer and a topic take rows in one way, whatever the write does to its own target.
   */
  static boolean inheritsMode(OptionValues entry) {
    return entry.given(SinkOptions.CUSTOM_WRITER).isEmpty() && !KafkaSinkParser.isMeant(entry);
  }

  /** Who writes, and with which credentials; never what is owned or how it is laid out. */
  static void inherit(OptionValues entry, SinkSpec first) {
    boolean needsMode = entry.given(SinkOptions.MODE).isEmpty() && inheritsMode(entry);
    if (needsMode && first.overwritesInPart()) {
      throw entry.missing(
          "the write overwrites part of its first target, and this sink has no mode",
          "Give it a mode, and its own replaceWhere or partitionOverwriteMode if it needs"
              + " one.");
    }
    if (first.refresh() != Refresh.INCREMENTAL) {
      entry.add(SinkOptions.REFRESH.key(), first.refresh().name());
    }
    first.pipelineName().ifPresent(name -> entry.addDefault(SinkOptions.PIPELINE_NAME.key(), name));
    first.nodeName().ifPresent(name -> entry.addDefault(SinkOptions.NODE_NAME.key(), name));
    first.runId().ifPresent(id -> entry.addDefault(ProvenanceOptions.RUN_ID.key(), id));
    first.target().storageOptions().forEach(entry::addDefault);
  }

  private void flatten(String key, JsonNode value, List<Map.Entry<String, String>> options) {
    values.require(Limit.PATH, key.length(), SinkOptions.SINKS.key());
    values.require(Limit.OPTIONS, options.size(), SinkOptions.SINKS.key());
    if (value.isObject()) {
      if (SinkOptions.SHARED.match(key).isPresent()) {
        options.add(Map.entry(key, "true")); // Also when the object is empty.
      }
      value.forEachEntry(
          (name, field) -> flatten(key.isEmpty() ? name : key + "." + name, field, options));
    } else if (!value.isNull()) {
      options.add(Map.entry(key, value.isArray() ? value.toString() : value.asText()));
    }
  }
}
