package io.sluice.write.quarantine;

import io.sluice.datafile.NewFile;
import io.sluice.datafile.StagedOutput;
import io.sluice.error.ErrorCode;
import io.sluice.format.files.FolderChange;
import io.sluice.format.files.FolderChange.Removal;
import io.sluice.format.files.FolderDefinition;
import io.sluice.format.files.FolderFiles;
import io.sluice.format.files.FolderRemoval;
import io.sluice.format.files.FolderState;
import io.sluice.format.files.FolderTarget;
import io.sluice.schema.TargetInput;
import io.sluice.spec.Sharing;
import io.sluice.spec.TargetSpec;
import io.sluice.storage.CommitTurn;
import io.sluice.storage.CommittedBy;
import io.sluice.storage.TargetLocation;
import io.sluice.write.destination.Destination;
import io.sluice.write.destination.Rejects;
import io.sluice.write.destination.SinkRequest;
import io.sluice.write.ownership.OverwriteScope;
import io.sluice.write.ownership.WriterTransactions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** A quarantine of plain files. With no writer column to tell rows apart, it serves one sink. */
final class FolderQuarantine implements Quarantine {
  private final SinkRequest request;
  private final FolderTarget folder;
  private final String source;

  FolderQuarantine(Destination sink, TargetSpec spec) {
    this.request = sink.request();
    this.folder = new FolderTarget(request.session(), spec);
    this.source = Quarantine.nameOf(sink, folder.place());
  }

  @Override
  public TargetLocation place() {
    return folder.place();
  }

  @Override
  public Rejects plan(
      TargetInput rejected,
      long rejectedAt,
      OverwriteScope sinkScope,
      Optional<PartialOverwrite> partial) {
    boolean replaces = sinkScope instanceof OverwriteScope.Everything;
    FolderState planned = folder.latest();
    checkOwn(planned);
    FolderFiles staged =
        folder.stage(
            replaces
                ? folder.defineAnew(rejected.schema())
                : folder.defineAddition(planned, rejected.schema()),
            rejected);
    return new Rejects() {
      @Override
      public CommittedBy commit() {
        if (partial.isPresent()) {
          return replace(
              staged.files().isEmpty() ? partial.get().part() : partial.get().part(staged::read),
              staged);
        }
        return folder.commit(Optional.of(staged), state -> change(state, staged, replaces));
      }

      @Override
      public boolean takeBack() {
        if (!(sinkScope instanceof OverwriteScope.Append)
            || request.transaction().isPresent()
            || staged.files().isEmpty()) {
          return false;
        }
        List<String> own = staged.files().stream().map(NewFile::path).toList();
        remove(Removal.NAMED_FILES, own, state -> Map.of());
        return true;
      }

      /** Its files have left their staging folder, so they cannot be committed twice. */
      @Override
      public void commitAgainIfCleared() {}

      @Override
      public Optional<StagedOutput> staged() {
        return Optional.of(staged);
      }
    };
  }

  @Override
  public Optional<KeptRejects.Store> store() {
    return isFedBySink(folder.latest())
        ? Optional.of(
            new KeptRejects.Store(
                request.spec().quarantine().orElseThrow(),
                new Sharing.Unshared(),
                Optional.empty()))
        : Optional.empty();
  }

  @Override
  public void checkClear(boolean drops) {
    if (isFedBySink(folder.latest())) {
      folder.checkHoldsOnlyDataFiles();
    }
  }

  @Override
  public CommittedBy clear() {
    return isFedBySink(folder.latest())
        ? remove(Removal.EVERYTHING, List.of(), markers().withoutOwn()::afresh)
        : CommittedBy.NONE;
  }

  @Override
  public CommittedBy clear(PartialOverwrite partial) {
    FolderState state = folder.latest();
    FolderDefinition definition = state.definition();
    if (definition == null || !isFedBySink(state)) {
      return CommittedBy.NONE;
    }
    // For the rejects of other parts that share a file with this one's.
    FolderFiles staged =
        folder.stage(
            folder.defineAddition(state, definition.columns()),
            TargetInput.of(definition.columns()));
    try {
      return replace(partial.part(), staged);
    } finally {
      staged.release();
    }
  }

  @Override
  public CommittedBy drop() {
    if (!isFedBySink(folder.latest())) {
      return CommittedBy.NONE;
    }
    try (CommitTurn turn = place().takeTurn()) {
      clear();
      folder.drop();
    }
    folder.removeEmptyFolder();
    return CommittedBy.FILES;
  }

  private CommittedBy remove(
      Removal removal, List<String> files, Function<FolderState, Map<String, Long>> ids) {
    return folder.commit(
        Optional.empty(),
        state -> {
          Optional<FolderDefinition> same = Optional.ofNullable(state.definition());
          return Optional.of(new FolderChange(same, removal, files, ids.apply(state), source, ""));
        });
  }

  /** Puts the staged rejects in the place of the part's earlier ones. */
  private CommittedBy replace(OverwrittenPart part, FolderFiles staged) {
    List<NewFile> rejects = staged.files();
    Map<String, Long> ids = new HashMap<>(markers().own());
    ids.putAll(part.marker(markers()));
    return folder.commit(
        Optional.of(staged),
        state -> {
          checkOwn(state);
          FolderDefinition before = state.definition();
          Optional<FolderDefinition> after = Optional.of(folder.defineWith(state, staged));
          if (before == null) {
            staged.written(rejects);
            return Optional.of(
                new FolderChange(after, Removal.NOTHING, ids, source, markers().name()));
          }
          FolderRemoval removal =
              new FolderRemoval(folder, before, part.rejects(before.columns(), state, markers()));
          if (rejects.isEmpty() && removal.files().isEmpty()) {
            return Optional.empty();
          }
          staged.written(
              Stream.concat(rejects.stream(), removal.copyKeptRows(staged).stream()).toList());
          // Under no transaction's name, so that no retry of an append takes the copies for its
          // own.
          return Optional.of(
              new FolderChange(
                  after,
                  removal.takesEveryFile() ? Removal.EVERYTHING : Removal.NAMED_FILES,
                  removal.files(),
                  ids,
                  source,
                  ""));
        });
  }

  /** A retry replaces the rejects of a try that failed later on, as it does in a table. */
  private Optional<FolderChange> change(FolderState state, FolderFiles staged, boolean replaces) {
    checkOwn(state);
    WriterTransactions markers = markers();
    boolean isRetry = markers.isAlreadyCommitted(state);
    if (!replaces
        && (isRetry
            ? !state.transaction().equals(markers.name())
            : staged.files().isEmpty() && state.exists())) {
      return Optional.empty();
    }
    Removal earlierTry = isRetry ? Removal.LAST_COMMIT : Removal.NOTHING;
    return Optional.of(
        new FolderChange(
            Optional.of(replaces ? staged.definition() : folder.defineWith(state, staged)),
            replaces ? Removal.EVERYTHING : earlierTry,
            replaces ? markers.afresh(state) : markers.own(),
            source,
            markers.name()));
  }

  private WriterTransactions markers() {
    return WriterTransactions.of(List.of(), request.transaction());
  }

  private boolean isFedBySink(FolderState state) {
    return state.rejectsOf().equals(source);
  }

  private void checkOwn(FolderState state) {
    folder.checkLocation(state);
    if (!isFedBySink(state) && (state.exists() || folder.hasFiles())) {
      throw place()
          .refusal(
              ErrorCode.QUARANTINE_CONFLICT,
              "it would be a quarantine, but it holds other rows",
              "Set quarantine.path to a folder of its own.");
    }
  }
}
