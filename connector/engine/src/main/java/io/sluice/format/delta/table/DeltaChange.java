package io.sluice.format.delta.table;

import io.sluice.format.delta.action.Commit;
import io.sluice.format.delta.log.FileEdits;
import io.sluice.format.delta.protocol.TableDefinition;
import java.util.Map;
import java.util.Optional;

/**
 * What a write does to one version of a table, apart from adding its files. It is worked out again
 * after each lost race.
 *
 * @param markers transaction ids to record
 */
public record DeltaChange(
    TableDefinition definition,
    Optional<RowSet> removal,
    Optional<FileEdits> edits,
    Map<String, Long> markers,
    Map<String, String> fileTags,
    Commit.History history) {
  public DeltaChange withMarkers(Map<String, Long> all) {
    return new DeltaChange(definition, removal, edits, all, fileTags, history);
  }

  /** One that updates no rows. */
  public DeltaChange(
      TableDefinition definition,
      Optional<RowSet> removal,
      Map<String, Long> markers,
      Map<String, String> fileTags,
      Commit.History history) {
    this(definition, removal, Optional.empty(), markers, fileTags, history);
  }
}
