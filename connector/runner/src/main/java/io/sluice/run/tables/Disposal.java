package io.sluice.run.tables;

import io.sluice.Sluice;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.run.edit.ResetProperty;
import io.sluice.run.resume.WorkTransfers;
import io.sluice.spec.Format;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TargetSpec;
import io.sluice.storage.TargetLocation;
import io.sluice.write.FormatChecks;
import io.sluice.write.SharedWriters;
import io.sluice.write.custody.HeldTarget;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * {@code tables release} and {@code tables drop}. Each checks all its tables before it changes one.
 */
final class Disposal {
  private final Inventory inventory;
  private final Optional<String> writer;
  private final Consumer<String> say;
  private final Checkpoints checkpoints;
  private final Orphans orphans;

  Disposal(Inventory inventory, Optional<String> writer, Consumer<String> say) {
    this.inventory = inventory;
    this.writer = writer;
    this.say = say;
    this.checkpoints = new Checkpoints(inventory);
    this.orphans = new Orphans(inventory);
  }

  void release(List<String> names) {
    List<Holding> chosen = new ArrayList<>();
    for (String name : names) {
      String path = inventory.resolve(name);
      List<Holding> own = orphansAt(path);
      if (own.isEmpty()) {
        own = pick(inventory.defined(), path).stream().filter(Holding::isSink).toList();
        own.forEach(this::checkNotAnothers);
      }
      if (own.isEmpty()) {
        checkExists(name, path);
        say.accept("%s is not this pipeline's to release; nothing was changed".formatted(name));
      }
      chosen.addAll(own);
    }
    for (Holding holding : distinct(chosen)) {
      release(holding);
    }
  }

  private void release(Holding holding) {
    String outcome = "it stays, and nobody owns it";
    boolean isWritten = inventory.isWritten(holding);
    if (!isWritten && orphans.standingOf(holding) instanceof Standing.Unreadable) {
      outcome = "it cannot be read, so it is only no longer listed, and keeps its record";
    } else if (holding.isSink()) {
      inventory
          .targetOf(holding)
          .provenance(holding.sharedAs())
          .amend(record -> record.ownedBy("").unsetting(record.properties()), List.of());
    }
    if (isWritten) {
      outcome += " until a pipeline next writes it, as this one still does";
    } else {
      inventory.remove(withSamePlace(holding));
      inventory.remove(quarantinesOf(holding));
      inventory.save();
    }
    say.accept("released %s: %s".formatted(nameOf(holding), outcome));
  }

  void drop(List<String> names) {
    List<Holding> chosen = new ArrayList<>();
    for (String name : names) {
      String path = inventory.resolve(name);
      List<Holding> own =
          pick(inventory.former(), path).stream()
              .filter(holding -> !inventory.isWritten(holding))
              .filter(holding -> !(orphans.standingOf(holding) instanceof Standing.Foreign))
              .toList();
      if (own.isEmpty()) {
        checkNothingAt(name, path);
        say.accept("there is no %s to drop".formatted(name));
      }
      chosen.addAll(own);
    }
    List<Holding> doomed = distinct(chosen);
    doomed.forEach(this::checkDrop);
    doomed.forEach(this::drop);
  }

  /** The inventory forgets it last, so that a second call finds what the first has left. */
  private void drop(Holding orphan) {
    List<Holding> flows = withSamePlace(orphan);
    List<Holding> quarantines = quarantinesOf(orphan);
    List<String> parts = new ArrayList<>();
    // First, for without its table a stream would go on from there and leave rows out.
    for (String checkpoint : checkpointsOf(orphan)) {
      checkpoints.delete(checkpoint);
      parts.add("its checkpoint");
    }
    if (!orphan.writer().isEmpty() && orphan.isSink()) {
      if (orphans.standingOf(orphan).isOrphan()) {
        clearWriter(orphan, quarantines);
      }
      // The quarantine itself is an orphan of its own once no sink is left to feed it.
      quarantines = List.of();
    } else {
      for (Holding quarantine : quarantines) {
        if (goesWithItsSink(quarantine)) {
          delete(quarantine);
          parts.add("its quarantine " + nameOf(quarantine));
        }
      }
      delete(orphan);
    }
    List<String> keys = flows.stream().filter(Holding::isSink).map(Holding::key).toList();
    keys.forEach(new WorkTransfers(inventory.pipeline())::dropped);
    inventory.state().dropped(keys);
    inventory.remove(flows);
    inventory.remove(quarantines.stream().filter(this::goesWithItsSink).toList());
    inventory.save();
    String with = parts.stream().distinct().collect(Collectors.joining(" and "));
    say.accept("dropped %s%s".formatted(nameOf(orphan), with.isEmpty() ? "" : ", with " + with));
  }

  private void delete(Holding holding) {
    HeldTarget target = inventory.targetOf(holding);
    if (holding.role() == Holding.Role.VIEW) {
      inventory.viewOf(holding).drop();
    } else if (target.isTable()) {
      target.dropTable();
    } else if (target.exists()) {
      Sluice.sink(target.session(), optionsOf(target)).purgeTarget();
    }
  }

  private void clearWriter(Holding orphan, List<Holding> quarantines) {
    HeldTarget target = inventory.targetOf(orphan);
    TargetSpec spec = target.spec();
    Map<String, String> options = optionsOf(target);
    options.putAll(
        new SharedWriters(target.session(), spec, spec.refusals()).optionsOf(orphan.writer()));
    quarantines.forEach(
        own -> options.put("quarantine.path", inventory.paths().absolute(own.path())));
    Sluice.sink(target.session(), options).purgeTarget();
  }

  private static Map<String, String> optionsOf(HeldTarget target) {
    Map<String, String> options = new HashMap<>(target.spec().storageOptions());
    options.put(SinkOptions.PATH.key(), target.spec().path());
    options.put(SinkOptions.FORMAT.key(), target.spec().format().label());
    return options;
  }

  private void checkDrop(Holding orphan) {
    if (orphans.standingOf(orphan) instanceof Standing.Unreadable unreadable) {
      throw unreadable.error();
    }
    List<Holding> quarantines = quarantinesOf(orphan);
    TableCommands.checkNoReplayOf(inventory, orphan.isSink() ? quarantines : withSamePlace(orphan));
    checkpointsOf(orphan).forEach(checkpoint -> checkpoints.at(checkpoint).checkIdle());
    checkDeletable(orphan);
    quarantines.stream().filter(this::goesWithItsSink).forEach(this::checkDeletable);
  }

  private void checkDeletable(Holding holding) {
    HeldTarget target = inventory.targetOf(holding);
    if (holding.role() == Holding.Role.VIEW || !target.exists()) {
      return;
    }
    FormatChecks.ofTarget(target.session(), target.spec());
    if (ResetProperty.forbids(target.spec(), target.properties())) {
      throw new PipelineException(
          ErrorCode.RESET_FORBIDDEN,
          "%s has %s=false.".formatted(inventory.paths().shown(holding.path()), ResetProperty.KEY),
          "Keep it with 'tables release', or first set the property to true with ALTER TABLE."
              + " Nothing was changed.");
    }
    if (holding.isSink() && holding.sharedAs().isPresent()) {
      target.checkRemovable();
    } else if (holding.isSink() && target.isShared()) {
      throw new PipelineException(
          ErrorCode.SHARING_CONFLICT,
          "%s has become a shared table, whose rows are its writers'.".formatted(nameOf(holding)),
          "Leave it to them with 'tables release'. Nothing was changed.");
    } else {
      target.checkDroppable();
    }
  }

  /** Says why what lies there is no orphan. It also ends a drop that a run has since forgotten. */
  private void checkNothingAt(String name, String path) {
    List<Holding> written = pick(inventory.defined(), path);
    if (!written.isEmpty()) {
      throw new PipelineException(
          ErrorCode.OPTION_CONFLICT,
          "%s is no orphan: the pipeline still writes it.".formatted(name),
          "Remove its sink from the definition first, or clear it with 'reset'. Nothing was"
              + " changed.");
    }
    HeldTarget anything = inventory.targetAt(path, Format.DELTA);
    Optional<Format> format = anything.storedFormat();
    if (format.isEmpty() || !inventory.targetAt(path, format.get()).exists()) {
      anything.finishDrop();
      return;
    }
    if (writer.isPresent()
        && anything.isShared()
        && !anything.writersWithRows().containsKey(writer.get())) {
      return;
    }
    Optional<String> owner = ownerOf(inventory.targetAt(path, format.get()), writer);
    if (owner.isPresent()) {
      throw TableCommands.ownedByOther(name, owner.get());
    }
    throw new PipelineException(
        ErrorCode.TABLE_OWNED,
        "%s is no orphan of this pipeline.".formatted(name),
        "'tables adopt %s' would make it one. Nothing was changed.".formatted(Orphans.word(name)));
  }

  private void checkExists(String name, String path) {
    Optional<Format> format = inventory.targetAt(path, Format.DELTA).storedFormat();
    if (format.isEmpty() && inventory.at(inventory.defined(), path).isEmpty()) {
      TargetLocation place = inventory.targetAt(path, Format.DELTA).location();
      if (!place.exists(place.root())) {
        throw new PipelineException(
            ErrorCode.TARGET_MISSING,
            "There is no table %s.".formatted(name),
            "Give a name that 'tables' lists. Nothing was changed.");
      }
    }
    Optional<String> owner = format.flatMap(own -> ownerOf(inventory.targetAt(path, own), writer));
    if (owner.isPresent()) {
      throw TableCommands.ownedByOther(name, owner.get());
    }
  }

  private void checkNotAnothers(Holding sink) {
    Optional<String> owner = ownerOf(inventory.targetOf(sink), sink.sharedAs());
    if (owner.isPresent()) {
      throw TableCommands.ownedByOther(nameOf(sink), owner.get());
    }
  }

  /** Empty unless it is another pipeline. */
  private Optional<String> ownerOf(HeldTarget target, Optional<String> sharedAs) {
    return target.provenance(sharedAs).find().flatMap(inventory.owners()::otherOwnerOf);
  }

  private List<Holding> orphansAt(String path) {
    return pick(orphans.holdings(), path);
  }

  private List<Holding> pick(Collection<Holding> holdings, String path) {
    return inventory.at(holdings, path).stream()
        .filter(holding -> writer.isEmpty() || holding.sharedAs().equals(writer))
        .toList();
  }

  /** One for all flows into a table. */
  private static List<Holding> distinct(List<Holding> holdings) {
    Set<List<Object>> seen = new HashSet<>();
    return holdings.stream().filter(holding -> seen.add(Orphans.placeOf(holding))).toList();
  }

  private List<Holding> withSamePlace(Holding orphan) {
    return inventory.former().stream()
        .filter(other -> Orphans.placeOf(other).equals(Orphans.placeOf(orphan)))
        .toList();
  }

  private List<String> checkpointsOf(Holding orphan) {
    return withSamePlace(orphan).stream()
        .map(Holding::checkpoint)
        .filter(path -> checkpoints.exists(path) && !checkpoints.isDefined(path))
        .toList();
  }

  private List<Holding> quarantinesOf(Holding sink) {
    return inventory.former().stream()
        .filter(other -> other.feeder().equals(sink.path()) && other.writer().equals(sink.writer()))
        .toList();
  }

  /** Not while it has another sink's rejects, even if that is an orphan too. */
  private boolean goesWithItsSink(Holding quarantine) {
    HeldTarget target = inventory.targetOf(quarantine);
    return !inventory.isWritten(quarantine)
        && orphans.standingOf(quarantine) instanceof Standing.Orphaned
        && target.sources().size() <= 1;
  }

  private String nameOf(Holding holding) {
    String name = inventory.paths().shown(holding.path());
    return holding.isSink() && holding.sharedAs().isPresent()
        ? "the rows of writer '%s' in %s".formatted(holding.writer(), name)
        : name;
  }
}
