package io.sluice.storage;

import java.util.Map;

/** A version of a target, with the transaction ids that it has recorded. */
public interface TargetVersion {
  boolean exists();

  /** The last version recorded for a transaction id; -1 if there is none. */
  long marker(String id);

  Map<String, Long> markers();
}
