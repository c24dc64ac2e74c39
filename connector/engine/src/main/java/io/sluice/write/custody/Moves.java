package io.sluice.write.custody;

import io.sluice.error.ErrorCode;
import io.sluice.format.delta.action.Commit;
import io.sluice.format.delta.table.DeltaChange;
import io.sluice.format.files.FolderChange;
import io.sluice.storage.TargetLocation;
import io.sluice.storage.TargetVersion;
import io.sluice.write.TableUpkeep;
import io.sluice.write.destination.QuarantineSources;
import io.sluice.write.ownership.WriterTransactions;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.hadoop.fs.FileSystem;

/** The steps of giving a target or a checkpoint another place. Each may be repeated. */
public final class Moves {
  private Moves() {}

  /** Only a move in one step can be repeated after a crash. */
  public static void check(TargetLocation from, TargetLocation to) {
    boolean isOneStore =
        from.storage().files().getUri().equals(to.storage().files().getUri())
            && from.get(from.storage()::renamesAtomically);
    if (!isOneStore || from.contains(to.root()) || to.contains(from.root())) {
      throw from.refusal(
          ErrorCode.UNSUPPORTED,
          "it cannot be moved to '%s' in one step".formatted(to.refusals().target()),
          "Move the whole folder there yourself, and repeat this command.");
    }
  }

  /** A folder that exists, to a place that is missing or empty. */
  public static void move(TargetLocation from, TargetLocation to) {
    FileSystem files = from.storage().files();
    from.run(
        () -> {
          if (files.exists(to.root())) { // Hadoop would move the folder into it.
            files.delete(to.root(), false);
          }
          files.mkdirs(to.root().getParent());
          if (!files.rename(from.root(), to.root())) {
            throw new IOException("the folder could not be moved");
          }
        });
  }

  /** Nothing happens if there is none. */
  public static void move(HeldTarget from, HeldTarget to) {
    if (from.exists()) {
      move(from.location(), to.location());
      if (from.isTable()) {
        from.table().log().forget();
        to.table().log().forget();
      }
    }
  }

  /** A quarantine, which may have moved too, learns the new place of a sink that has fed it. */
  public static void sinkMoved(
      HeldTarget from, HeldTarget to, HeldTarget quarantineBefore, HeldTarget quarantine) {
    String oldName = quarantineBefore.nameOf(from);
    String newName = quarantine.nameOf(to);
    List<QuarantineSources.Source> sources =
        quarantine.sources().stream().filter(source -> source.target().equals(oldName)).toList();
    if (sources.isEmpty()) {
      return;
    }
    if (!quarantine.isTable()) {
      amendFolder(quarantine, UnaryOperator.identity(), any -> newName);
      return;
    }
    for (QuarantineSources.Source source : sources) {
      String before = prefixOf(oldName, source.writer());
      String after = prefixOf(newName, source.writer());
      copyMarkers(
          quarantine, id -> id.startsWith(before) ? after + id.substring(before.length()) : id);
    }
    new TableUpkeep(quarantine.session(), from.spec())
        .moved(to.spec(), quarantineBefore.spec(), quarantine.spec());
  }

  /** Gives each transaction id that the function renames its version under the new name too. */
  public static void copyMarkers(HeldTarget target, UnaryOperator<String> rename) {
    if (copies(target.latest(), rename).isEmpty()) {
      return;
    }
    if (!target.isTable()) {
      amendFolder(target, rename, UnaryOperator.identity());
      return;
    }
    target
        .table()
        .commitInTurn(
            Optional.empty(),
            snapshot -> {
              Map<String, Long> copies = copies(snapshot, rename);
              return snapshot
                  .definition()
                  .map(
                      same ->
                          new DeltaChange(
                              same, Optional.empty(), copies, Map.of(), Commit.History.UPKEEP));
            });
  }

  private static Map<String, Long> copies(TargetVersion version, UnaryOperator<String> rename) {
    Map<String, Long> copies = new HashMap<>();
    for (Map.Entry<String, Long> marker : version.markers().entrySet()) {
      String id = rename.apply(marker.getKey());
      if (version.marker(id) != marker.getValue()) {
        copies.put(id, marker.getValue());
      }
    }
    return copies;
  }

  private static void amendFolder(
      HeldTarget target, UnaryOperator<String> markers, UnaryOperator<String> rejectsOf) {
    target
        .folder()
        .commit(
            Optional.empty(),
            state ->
                Optional.of(
                    new FolderChange(
                        Optional.ofNullable(state.definition()),
                        FolderChange.Removal.NOTHING,
                        copies(state, markers),
                        rejectsOf.apply(state.rejectsOf()),
                        "")));
  }

  private static String prefixOf(String target, String writer) {
    return WriterTransactions.of(List.of(target, writer), Optional.empty()).prefix();
  }
}
