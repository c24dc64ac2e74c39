package io.sluice.report;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.run.event.EventLog;
import io.sluice.run.event.LoggedEvent;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Adds up the events that say what one node computed in one run, and from what. */
final class TraceTally {
  private final List<NodeTrace.Part> query = new ArrayList<>();
  private final Set<String> edits = new LinkedHashSet<>();
  private final Map<List<String>, NodeInput> streams = new LinkedHashMap<>();
  private List<NodeInput> batches = List.of();
  private @Nullable JsonNode fingerprint;

  void add(String type, JsonNode details) {
    switch (type) {
      case "flow_query" -> {
        query.clear();
        for (JsonNode part : details.path("parts")) {
          query.add(new NodeTrace.Part(part.path("part").asText(), part.path("text").asText()));
        }
      }
      case EventLog.FINGERPRINT -> fingerprint = details;
      case "flow_edit" -> details.path("changes").forEach(edit -> edits.add(edit.asText()));
      case "flow_inputs" -> read(details.path("inputs"));
      default -> {} // A later version's.
    }
  }

  /** Takes the fingerprint of the node's run before. */
  NodeTrace finish(Optional<LoggedEvent> before) {
    return new NodeTrace(
        List.copyOf(query),
        before.flatMap(this::comparedWith),
        List.copyOf(edits),
        Stream.concat(streams.values().stream(), batches.stream()).toList());
  }

  /** A stream's batches add up. Of what is read whole each time, the last reading stands. */
  private void read(JsonNode inputs) {
    List<NodeInput> whole = new ArrayList<>();
    for (JsonNode json : inputs) {
      if (json instanceof ObjectNode fields) {
        NodeInput input = new NodeInput(fields);
        if (input.isStream()) {
          streams.merge(input.key(), input, NodeInput::plus);
        } else {
          whole.add(input);
        }
      }
    }
    batches = whole.isEmpty() ? batches : whole;
  }

  /** Hashes of two schemes may differ for the same query. */
  private Optional<NodeTrace.Comparison> comparedWith(LoggedEvent before) {
    JsonNode earlier = RunTally.detailsOf(before);
    if (fingerprint == null || !fingerprint.path("scheme").equals(earlier.path("scheme"))) {
      return Optional.empty();
    }
    boolean hasChanged = !fingerprint.path("hash").equals(earlier.path("hash"));
    return Optional.of(new NodeTrace.Comparison(before.origin().update(), hasChanged));
  }
}
