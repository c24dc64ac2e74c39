package io.sluice.api;

import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * What became of the events of a CDC merge. Each event that passed the rules is in one count. A
 * truncate is in none; the keys that it removes, and those that a snapshot lacks, count as deleted.
 *
 * @param inserted gave a row to a key that had no current one
 * @param updated changed a key's current values
 * @param late were older than an event of their key, or a truncate or snapshot, that came before
 * @param tied had the key and sequence of a different event
 * @param unchanged repeated a known event, or their key's current values
 * @param snapshotSkipped the snapshot was not newer than the last one, so nothing was stored
 */
public record MergeResult(
    long inserted,
    long updated,
    long deleted,
    long late,
    long tied,
    long unchanged,
    boolean snapshotSkipped)
    implements Serializable {
  /** Of a merge that had no events. */
  public static final MergeResult EMPTY = new MergeResult(0, 0, 0, 0, 0, 0, false);

  public MergeResult plus(MergeResult other) {
    return new MergeResult(
        inserted + other.inserted,
        updated + other.updated,
        deleted + other.deleted,
        late + other.late,
        tied + other.tied,
        unchanged + other.unchanged,
        snapshotSkipped || other.snapshotSkipped);
  }

  /** The counts under their names in the result's JSON. */
  public Map<String, Long> counts() {
    Map<String, Long> counts = new LinkedHashMap<>();
    counts.put("inserted", inserted);
    counts.put("updated", updated);
    counts.put("deleted", deleted);
    counts.put("late", late);
    counts.put("tied", tied);
    counts.put("unchanged", unchanged);
    return counts;
  }
}
