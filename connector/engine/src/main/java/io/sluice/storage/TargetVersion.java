package io.sluice.storage;

import java.util.Map;

/** A version of a target, with the transaction ids that it has recorded. */
public interface TargetVersion {
  boolean exists();

  /** The last version recorded for a transaction id; -1 if there is none. */
  default long marker(String id) {
    return markers().getOrDefault(id, -1L);
  }

  Map<String, Long> markers();
}
