package io.sluice.report;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.run.event.LoggedEvent;
import io.sluice.stored.Json;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Adds up the events of one update, in their order. */
final class RunTally {

  private final LoggedEvent start;
  private final Map<String, NodeTally> nodes = new LinkedHashMap<>();
  private final List<String> notes = new ArrayList<>();
  private Optional<Status> outcome = Optional.empty();
  private Optional<RunError> error = Optional.empty();
  private Instant last;

  RunTally(LoggedEvent start) {
    this.start = start;
    this.last = start.time();
  }

  static JsonNode detailsOf(LoggedEvent event) {
    try {
      return Json.read(event.details()).path(event.type());
    } catch (JsonProcessingException damaged) {
      throw new PipelineException(
          ErrorCode.STATE_INVALID,
          "The details of event %s in the event log are not JSON.".formatted(event.id()),
          "Delete that row.");
    }
  }

  void add(LoggedEvent event) {
    last = event.time();
    JsonNode details = detailsOf(event);
    String node = event.origin().node();
    if (node != null) {
      nodes.computeIfAbsent(node, NodeTally::new).add(event, details);
    } else if (event.type().equals("notice")) {
      notes.add(event.message());
    } else if (event.type().equals("update_progress")) {
      outcome =
          Optional.ofNullable(
              switch (details.path("state").asText()) {
                case "COMPLETED" -> Status.DONE;
                case "FAILED" -> Status.FAILED;
                case "CANCELED" -> Status.STOPPED;
                default -> null;
              });
      error =
          Optional.ofNullable(event.error()).map(failure -> RunError.of(failure, details, false));
    }
  }

  /** Takes the present time if the update's process is still at work. */
  RunRecord finish(Optional<Instant> liveAt, EarlierQueries earlier) {
    Status status = outcome.orElse(liveAt.isPresent() ? Status.RUNNING : Status.KILLED);
    Instant end = liveAt.filter(now -> outcome.isEmpty() && now.isAfter(last)).orElse(last);
    JsonNode details = detailsOf(start);
    List<String> selection = new ArrayList<>();
    details.path("selection").forEach(pattern -> selection.add(pattern.asText()));
    return new RunRecord(
        start.origin().update(),
        details.path("cause").asText(),
        status,
        start.time(),
        end,
        details.path("full_refresh").asBoolean(),
        details.path("continuous").asBoolean(),
        List.copyOf(selection),
        nodes.entrySet().stream()
            .map(node -> node.getValue().finish(status, end, earlier.before(start, node.getKey())))
            .filter(node -> node.status() != Status.NOT_SELECTED)
            .toList(),
        error,
        List.copyOf(notes));
  }
}
