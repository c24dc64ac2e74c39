package io.sluice.report;

import io.sluice.run.event.LoggedEvent;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;

/** Of all the fingerprints in an event log, each node's last one before each of some runs. */
final class EarlierQueries {
  private final NavigableSet<Long> starts = new TreeSet<>();

  /** By node, and then by the next of the starts. So a long history need not fit in memory. */
  private final Map<String, NavigableMap<Long, LoggedEvent>> latest = new HashMap<>();

  /** Takes the first event of each run. */
  EarlierQueries(Collection<LoggedEvent> runs) {
    runs.forEach(start -> starts.add(start.micros()));
  }

  /** In any order. */
  void add(LoggedEvent fingerprint) {
    Long next = starts.higher(fingerprint.micros());
    String node = fingerprint.origin().node();
    if (next != null && node != null) {
      latest
          .computeIfAbsent(node, first -> new TreeMap<>())
          .merge(next, fingerprint, (one, other) -> one.micros() > other.micros() ? one : other);
    }
  }

  Optional<LoggedEvent> before(LoggedEvent start, String node) {
    return Optional.ofNullable(latest.get(node))
        .map(events -> events.floorEntry(start.micros()))
        .map(Map.Entry::getValue);
  }
}
