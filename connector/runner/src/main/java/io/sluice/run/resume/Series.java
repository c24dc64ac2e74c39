package io.sluice.run.resume;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The rows that one whole run of a node hands over. They come in several deliveries if the node's
 * input grew between a run that failed and the one that completed it.
 *
 * @param deliveries the names of their folders, in the order of their commits
 * @param readers for each, how many of the deliveries it has taken
 */
public record Series(
    String id, String producer, List<String> deliveries, Map<String, Integer> readers) {
  public Series {
    deliveries = new ArrayList<>(deliveries);
    readers = new TreeMap<>(readers);
  }

  /** How many deliveries the reader has taken. */
  public int takenBy(String reader) {
    return readers.getOrDefault(reader, 0);
  }

  public boolean owes(String reader) {
    return readers.containsKey(reader) && takenBy(reader) < deliveries.size();
  }

  List<String> owed() {
    return readers.keySet().stream().filter(this::owes).toList();
  }

  Series of(String name) {
    return new Series(id, name, deliveries, readers);
  }
}
