package io.sluice.format.files;

import io.sluice.catalyst.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.schema.TargetInput;
import io.sluice.spec.TargetSpec;
import io.sluice.storage.CommitLoop;
import io.sluice.storage.CommitTurn;
import io.sluice.storage.CommittedBy;
import io.sluice.storage.EmptyFolders;
import io.sluice.storage.TargetLocation;
import io.sluice.storage.UnusedFiles;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** A folder of plain files as a write's destination. It need not exist yet. */
public final class FolderTarget {
  private static final String STAGING = "staging-";

  private final SparkSession session;
  private final TargetSpec spec;
  private final TargetLocation place;
  private final FolderJournal journal;
  private final FolderContents contents;

  public FolderTarget(SparkSession session, TargetSpec spec) {
    this.session = session;
    this.spec = spec;
    this.place = new TargetLocation(session, spec);
    this.journal = new FolderJournal(place);
    this.contents = new FolderContents(place, spec.format());
  }

  public TargetLocation place() {
    return place;
  }

  public FolderState latest() {
    return place.get(journal::latest);
  }

  /** Refuses a folder that a table or another format uses. */
  public void checkLocation(FolderState state) {
    checkLocation(state, spec.refusals());
  }

  void checkLocation(FolderState state, Refusals refusals) {
    place.run(() -> contents.checkIsNoTable(refusals));
    FolderDefinition known = state.definition();
    if (known != null && !known.source().equals(spec.format().source())) {
      throw refusals.of(
          ErrorCode.TARGET_NOT_FILES,
          "it holds %s files, but the format is '%s'"
              .formatted(known.source(), spec.format().label()),
          "Choose another folder, or first reset this one with format=%s."
              .formatted(known.source()));
    }
  }

  /** Also refuses a folder with anything in it that is not a data file. */
  public boolean hasFiles() {
    return !place.get(contents::dataFiles).isEmpty();
  }

  public void checkHoldsOnlyDataFiles() {
    place.run(contents::dataFiles);
  }

  /** A folder without a journal is listed only on request. */
  public List<String> partitionColumns(FolderState state, boolean mayList) {
    FolderDefinition known = state.definition();
    if (known != null || !mayList) {
      return known == null ? List.of() : known.partitionBy();
    }
    return anyDataFile().map(FolderContents::partitionColumns).orElse(List.of());
  }

  /** What the folder holds once the input has replaced its files. */
  public FolderDefinition defineAnew(StructType input) {
    return new FolderPlanner(session, spec).plan(Optional.empty(), input);
  }

  /** What the folder holds once the input is added. A folder with a journal is not even listed. */
  public FolderDefinition defineAddition(FolderState state, StructType input) {
    FolderPlanner planner = new FolderPlanner(session, spec);
    Optional<FolderDefinition> known = Optional.ofNullable(state.definition());
    return planner.plan(
        known.or(() -> anyDataFile().map(file -> planner.adopt(file, input))), input);
  }

  private Optional<String> anyDataFile() {
    return place.get(contents::dataFiles).stream().findFirst();
  }

  /**
   * The same once the files are written: a rival may have redefined the folder since their plan.
   */
  public FolderDefinition defineWith(FolderState state, FolderFiles staged) {
    FolderDefinition planned = staged.definition();
    if (state.definition() == null || planned.equals(state.definition())) {
      return planned;
    }
    FolderDefinition merged = defineAddition(state, planned.columns());
    if (!FolderPlanner.fits(planned, merged)) {
      throw spec.refusal(
          ErrorCode.TARGET_CHANGED,
          "another writer changed its columns or partitioning while this write ran",
          "Write again.");
    }
    return merged;
  }

  public void checkAddable() {
    if (place.get(contents::hasSparkLog)) {
      throw spec.refusal(
          ErrorCode.TARGET_NOT_FILES,
          "Spark's own stream sink writes it, so readers would not see files that its %s does not list"
              .formatted(FolderContents.SPARK_LOG),
          "Choose another folder, or overwrite this one.");
    }
  }

  public FolderFiles stage(FolderDefinition definition, TargetInput input) {
    return stage(definition, input, UUID.randomUUID().toString());
  }

  FolderFiles stage(FolderDefinition definition, TargetInput input, String writeId) {
    place.run(place.storage()::checkCommitsAreSafe);
    return place.get(() -> new FolderFiles(session, this, spec, definition, input, writeId));
  }

  SparkSession session() {
    return session;
  }

  TargetSpec spec() {
    return spec;
  }

  /** Completes a commit that a crash interrupted. */
  public void finishLastCommit() {
    try (CommitTurn turn = place.takeTurn()) {
      place.run(() -> journal.finish(journal.latest()));
    }
  }

  /**
   * Commits the change that the plan gives for the folder's state, and asks again after each lost
   * race.
   *
   * @param plan gives nothing when there is nothing left to do
   */
  public CommittedBy commit(
      Optional<FolderFiles> staged, Function<FolderState, Optional<FolderChange>> plan) {
    try (CommitTurn turn = place.takeTurn()) {
      return CommitLoop.run(
          place,
          number -> {
            FolderState before = latest();
            place.run(() -> journal.finish(before));
            Optional<FolderChange> change = plan.apply(before);
            if (change.isEmpty()) {
              return Optional.of(CommittedBy.NONE);
            }
            if (!publish(place.get(() -> next(before, change.get(), staged)), staged)) {
              return Optional.empty();
            }
            Sessions.refreshCachedFrames(session, place.root());
            return Optional.of(CommittedBy.FILES);
          });
    }
  }

  /** After a commit that removed every file, and in the same turn: takes the journal away. */
  public void drop() {
    place.run(journal::delete);
    place.run(() -> place.storage().delete(new Path(place.root(), "_SUCCESS")));
  }

  /** After a drop, once the turn is given up: its lock file is in the folder. */
  public void removeEmptyFolder() {
    place.run(() -> removeIfUnused(true));
    if (!place.storage().isLocal()) {
      place.run(() -> place.storage().deleteIfEmpty(place.root()));
    }
  }

  /** The staging folders that have been idle since a time, and that no commit needs. */
  public UnusedFiles abandoned(Instant since) {
    return place.get(
        () -> {
          List<FileStatus> folders =
              UnusedFiles.stagingFolders(place.storage(), journal.folder(), STAGING);
          // Only the last commit can be unfinished. It is read after the listing, so none slips by.
          String recorded = journal.latest().staging();
          return UnusedFiles.idle(
              place.storage(),
              folders.stream()
                  .filter(folder -> !folder.getPath().getName().equals(recorded))
                  .toList(),
              since);
        });
  }

  public boolean hasUnfinishedCommit() {
    FolderState last = latest();
    return last.version() >= 0 && place.exists(new Path(journal.folder(), last.staging()));
  }

  Path staging(String writeId) {
    return new Path(journal.folder(), STAGING + writeId);
  }

  void removeIfUnused(boolean withRoot) throws IOException {
    EmptyFolders empty = new EmptyFolders(place.storage());
    empty.deleteUnder(FolderJournal.FOLDER::equals);
    if (withRoot) {
      empty.deleteRoot();
    }
  }

  private FolderState next(FolderState before, FolderChange change, Optional<FolderFiles> staged)
      throws IOException {
    List<String> removed = new ArrayList<>();
    boolean emptied = change.removal() == FolderChange.Removal.EVERYTHING;
    if (emptied && contents.hasSparkLog()) {
      removed.add(FolderContents.SPARK_LOG);
    }
    List<String> added =
        staged.isEmpty() ? List.of() : staged.get().toAdd(emptied || !before.exists());
    Set<String> filled =
        added.stream().map(FolderContents::partitionOf).collect(Collectors.toSet());
    removed.addAll(
        switch (change.removal()) {
          case NOTHING -> List.of();
          case EVERYTHING -> contents.dataFiles();
          case FILLED_PARTITIONS ->
              contents.dataFiles().stream()
                  .filter(file -> filled.contains(FolderContents.partitionOf(file)))
                  .toList();
          case LAST_COMMIT -> before.added();
          case NAMED_FILES -> change.namedFiles();
        });
    Map<String, Long> markers = new TreeMap<>(before.markers());
    markers.putAll(change.markers());
    markers.values().removeIf(version -> version < 0);
    Path staging =
        staging(staged.isPresent() ? staged.get().plan().writeId() : UUID.randomUUID().toString());
    // A file, because on an object store a folder is gone once its last file has moved out.
    place.storage().files().create(new Path(staging, "_unfinished"), true).close();
    return new FolderState(
        before.version() + 1,
        change.definition().orElse(null),
        markers,
        change.rejectsOf(),
        change.transaction(),
        staging.getName(),
        added,
        removed);
  }

  /** False after a lost race. */
  private boolean publish(FolderState state, Optional<FolderFiles> staged) {
    staged.ifPresent(files -> files.setRecorded(true));
    if (!record(state, staged)) {
      staged.ifPresent(files -> files.setRecorded(false));
      return false;
    }
    try {
      journal.finish(state);
      if (!state.removed().isEmpty()) {
        new EmptyFolders(place.storage()).deleteUnder(name -> name.contains("="));
      }
      return true;
    } catch (IOException | RuntimeException failure) {
      throw spec.refusal(
          ErrorCode.COMMIT_OUTCOME_UNKNOWN,
          "the commit is recorded, but not all files are in place: " + Refusals.reason(failure),
          "The next write to the folder completes it. Repeat an append only with the same"
              + " txnAppId and txnVersion.",
          failure);
    }
  }

  /**
   * An error does not mean that the entry is missing: storage can take a write and lose the answer.
   */
  private boolean record(FolderState state, Optional<FolderFiles> staged) {
    try {
      return journal.record(state);
    } catch (PipelineException refusedByStore) {
      staged.ifPresent(files -> files.setRecorded(false));
      throw refusedByStore;
    } catch (IOException | RuntimeException failure) {
      try {
        if (journal.holds(state)) {
          return true;
        }
        if (place.storage().isLocal()) {
          staged.ifPresent(files -> files.setRecorded(false));
          throw spec.refusal(
              ErrorCode.COMMIT_FAILED,
              "the commit failed: " + Refusals.reason(failure),
              "The folder is unchanged. Remove the cause and write again.",
              failure);
        }
      } catch (IOException unreadable) {
        failure.addSuppressed(unreadable);
      }
      throw spec.refusal(
          ErrorCode.COMMIT_OUTCOME_UNKNOWN,
          "storage failed during the commit: " + Refusals.reason(failure),
          "Its files were kept. Repeat the write with the same txnAppId and txnVersion.",
          failure);
    }
  }
}
