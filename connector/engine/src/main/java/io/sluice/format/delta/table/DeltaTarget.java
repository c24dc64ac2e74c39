package io.sluice.format.delta.table;

import io.sluice.catalyst.RowCompiler;
import io.sluice.catalyst.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusable;
import io.sluice.error.Refusals;
import io.sluice.format.delta.history.Rollbacks;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.log.LogCheckpoints;
import io.sluice.format.delta.log.TableLog;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.protocol.UniForm;
import io.sluice.schema.Redefinition;
import io.sluice.schema.RowCheck;
import io.sluice.schema.TargetInput;
import io.sluice.spec.ParquetEncryption;
import io.sluice.spec.TargetSpec;
import io.sluice.storage.CommitTurn;
import io.sluice.storage.CommittedBy;
import io.sluice.storage.EmptyFolders;
import io.sluice.storage.TargetLocation;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One Delta table as a write's destination. It need not exist yet. */
public final class DeltaTarget implements Refusable {
  /** The folder, inside the table's, of its merges' hidden state. */
  public static final String MERGE_STATE = "_sluice_cdc";

  private static final Logger LOG = LoggerFactory.getLogger(DeltaTarget.class);

  private final SparkSession session;
  private final TargetSpec spec;
  private final TargetLocation place;
  private final TableLog log;
  private final TableFolder folder;
  private final DefinitionPlanner planner;

  public DeltaTarget(SparkSession session, TargetSpec spec) {
    this.session = session;
    this.spec = spec;
    this.planner = new DefinitionPlanner(session, spec);
    this.place = new TargetLocation(session, spec);
    this.log = place.get(() -> new TableLog(session, spec, place.storage()));
    this.folder = new TableFolder(place);
  }

  public TargetLocation place() {
    return place;
  }

  @Override
  public Refusals refusals() {
    return spec.refusals();
  }

  public Path root() {
    return log.root();
  }

  public DeltaSnapshot latest() {
    return log.latest();
  }

  public TableDefinition define(DeltaSnapshot snapshot, StructType input, Redefinition how) {
    return planner.plan(snapshot, input, how);
  }

  public TargetInput withMisfitsRenamed(DeltaSnapshot snapshot, TargetInput input) {
    return snapshot
        .definition()
        .map(table -> planner.withMisfitsRenamed(table, input))
        .orElse(input);
  }

  /** Refuses a table that Sluice cannot write, and a location that is not free for a new one. */
  public void checkLocation(DeltaSnapshot snapshot) {
    snapshot.definition().ifPresent(table -> UniForm.refuse(table.properties(), refusals()));
    if (!snapshot.exists()) {
      place.run(folder::checkFreeForNewTable);
    }
  }

  public void checkRemovable(DeltaSnapshot snapshot) {
    if (snapshot.definition().filter(TableDefinition::isAppendOnly).isPresent()) {
      throw refusal(
          ErrorCode.TARGET_APPEND_ONLY,
          "the write removes rows, but the table has delta.appendOnly=true",
          "Append instead, or unset the property with ALTER TABLE.");
    }
  }

  public void checkDroppable(DeltaSnapshot snapshot) {
    checkRemovable(snapshot);
    place.run(() -> folder.checkHoldsOnlyTheTable(snapshot.definition().orElseThrow()));
  }

  /** Plans the data files of a write. The extra checks are compiled against the table's row. */
  public StagedFiles stage(
      DeltaSnapshot snapshot,
      TableDefinition after,
      TargetInput input,
      Function<RowCompiler, List<RowCheck>> checks) {
    checkNoPartitionIsEncrypted(after);
    place.run(place.storage()::checkCommitsAreSafe);
    return place.get(() -> new StagedFiles(this, snapshot, after, input, checks));
  }

  /** A thread that has the turn may take it again. */
  public CommitTurn takeTurn() {
    return place.takeTurn();
  }

  /**
   * Commits the change that the plan gives for a snapshot, and asks again after each lost race.
   *
   * @param snapshot read while the caller had the turn, which it must still have
   * @param plan gives nothing when there is nothing left to do
   */
  public CommittedBy commit(
      DeltaSnapshot snapshot,
      Optional<StagedFiles> files,
      Function<DeltaSnapshot, Optional<DeltaChange>> plan) {
    CommittedBy committer = place.get(() -> new Committer(this, files).commit(snapshot, plan));
    if (committer != CommittedBy.NONE) {
      Sessions.refreshCachedFrames(session, root());
    }
    return committer;
  }

  /** The same for a caller that does not have the turn. */
  @SuppressWarnings("try") // The turn is only held.
  public CommittedBy commitInTurn(
      Optional<StagedFiles> files, Function<DeltaSnapshot, Optional<DeltaChange>> plan) {
    try (CommitTurn turn = takeTurn()) {
      return commit(latest(), files, plan);
    }
  }

  /** Deletes the table with its history. */
  public void drop() {
    try (CommitTurn turn = takeTurn()) {
      place.run(() -> new TableDrop(place.storage(), folder).run(log));
    } finally {
      log.forget();
    }
  }

  /** Deletes the files that remain of a drop that was cut short. */
  @SuppressWarnings("try") // The turn is only held.
  public void finishDrop() {
    if (place.get(() -> TableDrop.unfinishedSince(place.storage())).isEmpty()) {
      return;
    }
    try (CommitTurn turn = takeTurn()) {
      if (!latest().exists()) {
        place.run(new TableDrop(place.storage(), folder)::finish);
      }
    }
    removeEmptyFolder();
  }

  /** After a drop, once the turn is given up: its lock file is in the folder. */
  public void removeEmptyFolder() {
    place.run(new EmptyFolders(place.storage())::deleteRoot);
  }

  public boolean folderExists() {
    return place.get(folder::exists);
  }

  /** After a merge, which may have failed, or needed no state. */
  public void removeEmptyMergeFolders(boolean keepsRoot) {
    EmptyFolders empty = new EmptyFolders(place.storage());
    try {
      // Under the turn, because a rival makes a manifest's folder just before the manifest.
      try (CommitTurn turn = takeTurn()) {
        empty.deleteWithChildren(new Path(root(), MERGE_STATE));
      }
      if (!keepsRoot) {
        empty.deleteRoot();
      }
    } catch (IOException | RuntimeException failure) {
      LOG.warn("Empty folders stay in {}", spec, failure);
    }
  }

  /** Whether its last checkpoint lacks tombstones, or hides a file that was restored. */
  public boolean hasFaultyCheckpoint() {
    return place.get(() -> LogCheckpoints.needRepair(log));
  }

  @SuppressWarnings("try") // The turn is only held.
  public void repairCheckpoint() {
    try (CommitTurn turn = takeTurn()) {
      place.run(() -> LogCheckpoints.repair(log));
    }
  }

  public Rollbacks rollbacks() {
    return new Rollbacks(log);
  }

  /** For the files that delta-spark writes. */
  public Map<String, String> rewriteOptions() {
    Map<String, String> options = new HashMap<>(spec.fileOptions());
    spec.optimizeWrite().ifPresent(optimize -> options.put("optimizeWrite", optimize.toString()));
    return options;
  }

  public SparkSession session() {
    return session;
  }

  private void checkNoPartitionIsEncrypted(TableDefinition table) {
    Optional<String> column =
        ParquetEncryption.namedColumns(spec.fileOptions(), log.configuration()::get)
            .flatMap(
                isEncrypted ->
                    table.layout().partitionBy().stream().filter(isEncrypted).findFirst());
    if (column.isPresent()) {
      throw refusal(
          ErrorCode.OPTION_CONFLICT,
          "column %s is encrypted, but its values would stand in the log and in folder names, since it is a partition column"
              .formatted(column.get()),
          "Partition by another column, or take it out of parquet.encryption.column.keys.");
    }
  }

  public TargetSpec spec() {
    return spec;
  }

  public TableLog log() {
    return log;
  }

  TableFolder folder() {
    return folder;
  }
}
