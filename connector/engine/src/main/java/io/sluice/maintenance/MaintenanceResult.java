package io.sluice.maintenance;

import java.util.List;

/**
 * What maintenance did to one table or folder, or in a dry run would do.
 *
 * @param compacted files, and then those that took their place
 * @param vacuumed files that the table, or its CDC state, had given up
 * @param abandoned files of writes that died
 * @param notes what was left alone, and why
 * @param failures of single steps; the counts are those of the others
 */
public record MaintenanceResult(
    long compacted,
    long compactedInto,
    long vacuumed,
    long abandoned,
    long freedBytes,
    long prunedKeys,
    List<String> notes,
    List<Exception> failures) {
  public boolean isEmpty() {
    return compacted + vacuumed + abandoned + prunedKeys == 0
        && notes.isEmpty()
        && failures.isEmpty();
  }
}
