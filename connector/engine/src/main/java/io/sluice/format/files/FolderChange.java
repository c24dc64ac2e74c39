package io.sluice.format.files;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a write does to a folder of files, apart from adding its own.
 *
 * @param definition empty for a reset
 * @param namedFiles those that {@link Removal#NAMED_FILES} removes, relative and URI-encoded
 * @param markers transaction ids to record; -1 forgets one
 * @param rejectsOf the target whose quarantine the folder is; "" if it is none
 * @param transaction names this write, so that its retry can find its files; may be ""
 */
public record FolderChange(
    Optional<FolderDefinition> definition,
    Removal removal,
    List<String> namedFiles,
    Map<String, Long> markers,
    String rejectsOf,
    String transaction) {
  /** One that names no files. */
  public FolderChange(
      Optional<FolderDefinition> definition,
      Removal removal,
      Map<String, Long> markers,
      String rejectsOf,
      String transaction) {
    this(definition, removal, List.of(), markers, rejectsOf, transaction);
  }

  public FolderChange withMarkers(Map<String, Long> all) {
    return new FolderChange(definition, removal, namedFiles, all, rejectsOf, transaction);
  }

  /** Which files go. */
  public enum Removal {
    NOTHING,
    EVERYTHING,
    FILLED_PARTITIONS,
    LAST_COMMIT,
    NAMED_FILES
  }
}
