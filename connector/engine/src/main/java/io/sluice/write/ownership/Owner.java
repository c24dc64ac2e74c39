package io.sluice.write.ownership;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.action.Commit;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.table.RowSet;
import io.sluice.schema.TargetInput;
import io.sluice.spec.Sharing;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** Whose rows a write adds and may remove, as of one snapshot. */
public sealed interface Owner permits Owner.Sole, ColumnOwner, PredicateOwner {
  /** On each commit and data file of a shared table. OPTIMIZE drops it from the files it merges. */
  String TAG = Commit.WRITER_TAG;

  /** Refuses a write that disagrees with the table on how it is shared. */
  static Owner of(
      SparkSession session, Refusals refusals, Sharing sharing, DeltaSnapshot snapshot) {
    StoredSharing stored = StoredSharing.of(snapshot, refusals);
    if (sharing instanceof Sharing.ByPredicate byPredicate) {
      return PredicateOwner.of(session, refusals, byPredicate, stored);
    }
    if (sharing instanceof Sharing.ByColumn byColumn && byColumn.writerId().isPresent()) {
      return ColumnOwner.of(session, refusals, byColumn, stored, snapshot);
    }
    if (sharing instanceof Sharing.ByColumn || stored.isShared()) {
      throw refusals.of(
          ErrorCode.WRITER_ID_MISSING,
          "it is shared%s, but the write names no owner"
              .formatted(stored.describeWriters(snapshot)),
          "Set shared.writer_id (or pipeline_name and node_name), or select the owned rows with"
              + " shared.where.");
    }
    return new Sole();
  }

  /** Empty for an unshared table. */
  Optional<String> id();

  RowSet rows(TableDefinition table);

  /** What the table must remember after a write of these columns. */
  Map<String, String> properties(StructType input);

  /** What the table must remember after this owner's reset. */
  default Map<String, String> propertiesAfterReset() {
    return Map.of();
  }

  default Optional<String> column() {
    return Optional.empty();
  }

  /** The input with this owner's mark on it. */
  default TargetInput mark(TargetInput input) {
    return input;
  }

  /** What each written row must satisfy. */
  default List<OverwriteCheck> boundaries(OverwriteScope scope) {
    return List.of();
  }

  default Map<String, String> tags() {
    return id().map(id -> Map.of(TAG, id)).orElse(Map.of());
  }

  /** The only writer of an unshared table. */
  record Sole() implements Owner {
    @Override
    public Optional<String> id() {
      return Optional.empty();
    }

    @Override
    public RowSet rows(TableDefinition table) {
      return RowSet.ALL;
    }

    @Override
    public Map<String, String> properties(StructType input) {
      return StoredSharing.unshared(input);
    }
  }
}
