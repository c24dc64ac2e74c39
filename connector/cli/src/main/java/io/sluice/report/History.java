package io.sluice.report;

import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.event.EventLog;
import io.sluice.run.event.EventReader;
import io.sluice.run.event.LoggedEvent;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;

/** A pipeline's updates, from its event log. Every list of them has the newest first. */
public final class History {
  private final Instant now = Instant.now();
  private final EventReader events;
  private final Map<String, LoggedEvent> starts = new LinkedHashMap<>();

  /** Reads only, also while a run is under way. */
  public History(SparkSession session, PipelineSpec pipeline) {
    events = new EventReader(session, pipeline);
    events.starts().forEach(start -> starts.put(start.origin().update(), start));
  }

  /** The ids of all updates. */
  public List<String> updates() {
    return List.copyOf(starts.keySet());
  }

  /** The ids of those that ran nodes. */
  public List<String> runs() {
    return starts.values().stream()
        .filter(
            start -> EventLog.RUN_CAUSES.contains(RunTally.detailsOf(start).path("cause").asText()))
        .map(start -> start.origin().update())
        .toList();
  }

  /** Reads the events of these updates, and the queries before them, in one scan. */
  public List<RunRecord> read(List<String> ids) {
    Map<String, RunTally> tallies = new LinkedHashMap<>();
    ids.forEach(id -> tallies.put(id, new RunTally(Objects.requireNonNull(starts.get(id)))));
    EarlierQueries earlier = new EarlierQueries(ids.stream().map(starts::get).toList());
    events.forEach(
        tallies.keySet(),
        event -> {
          if (event.type().equals(EventLog.FINGERPRINT)) {
            earlier.add(event);
          }
          RunTally tally = tallies.get(event.origin().update());
          if (tally != null) {
            tally.add(event);
          }
        });
    List<RunRecord> runs = new ArrayList<>();
    tallies.forEach(
        (id, tally) ->
            runs.add(
                tally.finish(events.isLive(id) ? Optional.of(now) : Optional.empty(), earlier)));
    return runs;
  }
}
