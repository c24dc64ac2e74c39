package io.sluice.target;

import java.util.Map;
import java.util.Optional;

/**
 * What a write does to a folder of files, apart from adding its own.
 *
 * @param definition empty for a reset
 * @param markers transaction ids to record; -1 forgets one
 * @param rejectsOf the target whose quarantine the folder is; "" if it is none
 * @param transaction names this write, so that its retry can find its files; may be ""
 */
public record FolderChange(
    Optional<FolderDefinition> definition,
    Removal removal,
    Map<String, Long> markers,
    String rejectsOf,
    String transaction) {
  /** Which files go. */
  public enum Removal {
    NOTHING,
    EVERYTHING,
    FILLED_PARTITIONS,
    LAST_COMMIT
  }
}
