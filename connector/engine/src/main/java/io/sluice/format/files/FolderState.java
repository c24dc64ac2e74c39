package io.sluice.format.files;

import io.sluice.storage.TargetVersion;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One entry of a folder's journal: all that Sluice knows about the folder after a commit, and the
 * steps that carry that commit out. Writing the entry is the commit; whoever finds it unfinished
 * finishes it.
 *
 * @param version -1 if the folder has no journal
 * @param definition null after a reset
 * @param rejectsOf the target whose quarantine this is; "" if it is none
 * @param staging the folder that the added files move out of; once it is gone, all steps are done
 * @param added relative and URI-encoded, as the removed are
 */
public record FolderState(
    long version,
    @Nullable FolderDefinition definition,
    Map<String, Long> markers,
    String rejectsOf,
    String transaction,
    String staging,
    List<String> added,
    List<String> removed)
    implements TargetVersion {

  static final FolderState NONE =
      new FolderState(-1, null, Map.of(), "", "", "", List.of(), List.of());

  @Override
  public boolean exists() {
    return definition != null;
  }
}
