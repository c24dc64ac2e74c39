package io.sluice.format.delta.log;

import io.delta.kernel.data.ColumnVector;
import io.delta.kernel.data.Row;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.internal.actions.RemoveFile;
import io.delta.kernel.internal.data.StructRow;
import io.delta.kernel.internal.replay.ActionsIterator;
import io.delta.kernel.internal.replay.LogReplayUtils;
import io.delta.kernel.internal.replay.LogReplayUtils.UniqueFileActionTuple;
import io.delta.kernel.types.StructType;
import io.delta.kernel.utils.FileStatus;
import io.sluice.filesystem.Parallel;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The removed files that a checkpoint must list, so that VACUUM keeps them for the retention. */
final class Tombstones {
  /** As in delta-spark's checkpoints, a tombstone keeps neither statistics nor tags. */
  static final StructType SCHEMA =
      new StructType(
          RemoveFile.FULL_SCHEMA.fields().stream()
              .filter(field -> !Set.of("stats", "tags").contains(field.getName()))
              .toList());

  private static final int TIME = SCHEMA.indexOf("deletionTimestamp");

  private final Engine engine;
  private final long expiry;
  private final Map<UniqueFileActionTuple, Tombstone> byFile = new ConcurrentHashMap<>();
  // Readers apply a checkpoint's removal whatever its age.
  private final Set<UniqueFileActionTuple> removedByCheckpoint = new HashSet<>();
  private boolean hidesLiveFile;

  private enum Origin {
    HISTORY,
    CHECKPOINT,
    LATER_COMMIT
  }

  private record Tombstone(Row action, long time, Origin origin) {
    /** The later removal; of equal ones, the one that readers already see. */
    Tombstone or(Tombstone other) {
      return other.time > time || (other.time == time && other.origin != Origin.HISTORY)
          ? other
          : this;
    }
  }

  /** Reads those of the last checkpoint, and of the history that it may have dropped. */
  Tombstones(
      Engine engine, long expiry, List<FileStatus> checkpoint, VerifiedCheckpoint.History history)
      throws IOException {
    this.engine = engine;
    this.expiry = expiry;
    Parallel.forEach(history.commits(), commit -> read(List.of(commit), Origin.HISTORY));
    read(history.oldestCheckpoint(), Origin.HISTORY);
    read(checkpoint, Origin.CHECKPOINT);
  }

  /** The path and deletion vector of an add or remove action. */
  static UniqueFileActionTuple keyOf(ColumnVector actions, int row) {
    StructType schema = (StructType) actions.getDataType();
    return LogReplayUtils.getUniqueFileAction(
        actions.getChild(schema.indexOf("path")),
        actions.getChild(schema.indexOf("deletionVector")),
        row);
  }

  /** A commit after the checkpoint has the last word on this file, and removes it. */
  void removed(UniqueFileActionTuple file, ColumnVector removes, int row) {
    byFile.remove(file);
    note(removes, row, Origin.LATER_COMMIT);
  }

  /** The file is in the table, so any removal of it was undone. */
  void live(UniqueFileActionTuple file, boolean isInCheckpoint) {
    byFile.remove(file);
    hidesLiveFile |= isInCheckpoint && removedByCheckpoint.contains(file);
  }

  /** Once every live file is known. */
  List<Row> actions() {
    return byFile.values().stream().map(Tombstone::action).toList();
  }

  /** Once every live file is known. */
  boolean correctTheCheckpoint() {
    return hidesLiveFile
        || byFile.values().stream().anyMatch(tombstone -> tombstone.origin() == Origin.HISTORY);
  }

  private void read(List<FileStatus> files, Origin origin) throws IOException {
    try (ActionsIterator batches =
        new ActionsIterator(
            engine, files, new StructType().add("remove", SCHEMA), Optional.empty())) {
      while (batches.hasNext()) {
        ColumnVector removes = batches.next().getColumnarBatch().getColumnVector(0);
        for (int row = 0; row < removes.getSize(); row++) {
          if (!removes.isNullAt(row)) {
            note(removes, row, origin);
          }
        }
      }
    }
  }

  private void note(ColumnVector removes, int row, Origin origin) {
    Row action = StructRow.fromStructVector(removes, row);
    long time = action.isNullAt(TIME) ? 0 : action.getLong(TIME);
    if (origin == Origin.CHECKPOINT) {
      removedByCheckpoint.add(keyOf(removes, row));
    }
    if (time > expiry) {
      byFile.merge(keyOf(removes, row), new Tombstone(action, time, origin), Tombstone::or);
    }
  }
}
