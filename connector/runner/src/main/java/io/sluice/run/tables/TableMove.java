package io.sluice.run.tables;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.spec.Format;
import io.sluice.storage.TargetLocation;
import io.sluice.write.FormatChecks;
import io.sluice.write.custody.HeldTarget;
import io.sluice.write.custody.Moves;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Moves a table or folder with its quarantine. Its log, CDC state and provenance lie inside it.
 *
 * @param quarantines those that the sinks had
 */
record TableMove(Inventory inventory, Holding from, Holding to, List<Holding> quarantines) {
  void check() {
    if (!inventory.at(inventory.defined(), from.path()).isEmpty()) {
      throw refusal(
          ErrorCode.OPTION_CONFLICT,
          "the pipeline still writes it",
          "Rename it in all its sinks first.");
    }
    if (!from.format().source().equals(to.format().source())) {
      throw refusal(
          ErrorCode.UNSUPPORTED,
          "its format is %s, and the new sink's is %s"
              .formatted(from.format().label(), to.format().label()),
          "Let a run build the new one, and drop this one.");
    }
    checkOwner();
    TableCommands.checkNoReplayOf(inventory, quarantines);
    checkFree(from, to);
    checkHasNoOtherWriter();
    checkNoStreamKnowsItsFiles();
    for (Holding quarantine : quarantines) {
      successorOf(quarantine).ifPresent(next -> checkFree(quarantine, next));
    }
  }

  /** Of the table at its old place; or at its new one, if someone has moved it there. */
  void checkOwner() {
    for (Holding sink : List.of(from, to)) {
      Optional<String> owner =
          inventory
              .targetOf(sink)
              .provenance(from.sharedAs())
              .find()
              .flatMap(inventory.owners()::otherOwnerOf);
      if (owner.isPresent()) {
        throw TableCommands.ownedByOther(inventory.paths().shown(sink.path()), owner.get());
      }
    }
  }

  /**
   * For an unfinished batch: a retry finds the rejects of its first try by a name that has the
   * table's in it.
   */
  void checkHasNoQuarantine() {
    if (quarantines.stream().anyMatch(own -> inventory.targetOf(own).exists())) {
      throw refusal(
          ErrorCode.CHECKPOINT_CONFLICT,
          "its last batch is unfinished, and may have reached the quarantine alone",
          "Finish it with a run under the old name.");
    }
  }

  boolean isUnmoved() {
    return inventory.targetOf(from).exists() && !inventory.targetOf(to).exists();
  }

  void moveTable() {
    move(from, to);
  }

  /**
   * One that stays where it is, as when it serves other sinks too, learns the table's new place.
   */
  void moveQuarantines() {
    for (Holding quarantine : quarantines) {
      Optional<Holding> next = successorOf(quarantine);
      next.ifPresent(place -> move(quarantine, place));
      inform(quarantine, next.orElse(quarantine));
    }
    newQuarantines().forEach(quarantine -> inform(quarantine, quarantine));
  }

  /** After the move: those of which nothing is left at their old place. */
  List<Holding> movedQuarantines() {
    return quarantines.stream()
        .filter(own -> inventory.isWritten(own) || !inventory.targetOf(own).exists())
        .toList();
  }

  private void inform(Holding before, Holding after) {
    Moves.sinkMoved(
        inventory.targetOf(from),
        inventory.targetOf(to),
        inventory.targetOf(before),
        inventory.targetOf(after));
  }

  /** Where it moves to. Empty if it stays: for the definition, or for another sink's rejects. */
  private Optional<Holding> successorOf(Holding quarantine) {
    HeldTarget target = inventory.targetOf(quarantine);
    String own = target.nameOf(inventory.targetOf(from));
    boolean servesOthers =
        target.exists()
            && (target.sources().isEmpty()
                || target.sources().stream().anyMatch(source -> !source.target().equals(own)));
    return servesOthers || inventory.isWritten(quarantine)
        ? Optional.empty()
        : newQuarantines().stream()
            .filter(
                next ->
                    next.writer().equals(quarantine.writer())
                        && next.format() == quarantine.format())
            .findFirst();
  }

  private List<Holding> newQuarantines() {
    return inventory.defined().stream().filter(own -> own.feeder().equals(to.path())).toList();
  }

  private void move(Holding source, Holding destination) {
    Moves.move(inventory.targetOf(source), inventory.targetOf(destination));
  }

  private void checkFree(Holding source, Holding destination) {
    HeldTarget before = inventory.targetOf(source);
    if (before.exists()) {
      FormatChecks.ofTarget(before.session(), before.spec());
      TargetLocation place = inventory.targetOf(destination).location();
      Moves.check(before.location(), place);
      if (!place.get(() -> place.storage().list(place.root())).isEmpty()) {
        throw taken(inventory.paths().shown(destination.path()), to.node());
      }
    }
  }

  private void checkHasNoOtherWriter() {
    Set<String> writers = new TreeSet<>(inventory.targetOf(from).writersWithRows().keySet());
    inventory.at(inventory.held(), from.path()).forEach(own -> writers.remove(own.writer()));
    writers.remove("");
    if (!writers.isEmpty()) {
      throw refusal(
          ErrorCode.SHARING_CONFLICT,
          "it also has the rows of %s, who would lose their table".formatted(writers),
          "Let a run build the new table, and drop this pipeline's rows from the old one.");
    }
  }

  /** A Delta table keeps its id, but plain files are known by their paths alone. */
  private void checkNoStreamKnowsItsFiles() {
    if (from.format() != Format.DELTA && inventory.state().isFollowed(from.key())) {
      throw refusal(
          ErrorCode.UNSUPPORTED,
          "a stream knows its files by their paths, and would read them all again",
          "Keep the path; or drop the folder, and rebuild that stream with '--refresh full'.");
    }
  }

  static PipelineException taken(String name, String node) {
    return new PipelineException(
        ErrorCode.TARGET_EXISTS,
        "%s exists already.".formatted(name),
        ("Keep it, and drop the old one; or delete it with 'reset --reset-mode drop --select %s',"
                + " and rename again. Nothing was changed.")
            .formatted(node));
  }

  private PipelineException refusal(ErrorCode code, String problem, String remedy) {
    return new PipelineException(
        code,
        "Cannot move %s: %s.".formatted(inventory.paths().shown(from.path()), problem),
        remedy + " Nothing was changed.");
  }
}
