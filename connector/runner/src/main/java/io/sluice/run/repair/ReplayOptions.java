package io.sluice.run.repair;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeWrite;
import io.sluice.provenance.Stamp;
import io.sluice.run.step.BuiltIns;
import io.sluice.run.update.WriteOptions;
import io.sluice.spec.Mode;
import io.sluice.spec.OptionTrait;
import io.sluice.spec.ProvenanceOptions;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TransactionId;
import io.sluice.stored.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The options with which the sinks of a write take some more rows, which are already judged. */
final class ReplayOptions {

  private ReplayOptions() {}

  /** One write for all, so that none commits before each has accepted the rows. */
  static Map<String, String> of(NodeRejects rejects, TransactionId transaction) {
    List<Map<String, String>> sinks = new ArrayList<>();
    for (int index = 0; index < rejects.write().sinks().size(); index++) {
      SinkSpec bound = rejects.kept().sinks().get(index);
      if (!bound.isQuarantine()) {
        sinks.add(of(rejects.write().sinks().get(index), bound.merge().isPresent()));
      }
    }
    Map<String, String> options = NodeWrite.joined(sinks);
    options.putAll(WriteOptions.naming(transaction));
    return options;
  }

  static Map<String, String> of(NodeSink sink, boolean merges) {
    Map<String, String> options = BuiltIns.optionsOf(sink);
    options
        .keySet()
        .removeIf(
            key -> OptionTrait.PER_RUN.covers(SinkOptions.WRITER_KWARG.match(key).orElse(key)));
    options.computeIfPresent(SinkOptions.WRITER_METHODS.key(), (key, calls) -> withoutRun(calls));
    options.put(ProvenanceOptions.STAMP.key(), Stamp.NONE.toString());
    options.put(SinkOptions.MODE.key(), (merges ? Mode.MERGE : Mode.APPEND).label());
    return options;
  }

  /** The calls were checked when the pipeline was loaded. */
  private static String withoutRun(String calls) {
    ArrayNode kept = Json.array();
    try {
      for (JsonNode call : Json.read(calls)) {
        if (call.path("kwargs") instanceof ObjectNode keywords) {
          keywords.properties().removeIf(option -> OptionTrait.PER_RUN.covers(option.getKey()));
        }
        if (!call.path("name").asText().equalsIgnoreCase("option")
            || !OptionTrait.PER_RUN.covers(call.path("args").path(0).asText())) {
          kept.add(call);
        }
      }
    } catch (IOException unreadable) {
      throw new UncheckedIOException(unreadable);
    }
    return kept.toString();
  }
}
