package io.sluice.run.tables;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.run.repair.ReplayJournal;
import io.sluice.run.update.Update;
import java.util.List;
import java.util.Optional;

/**
 * The commands that settle a pipeline's tables, within an update. Each tells the update's listener
 * what it did, and finishes what an earlier call with the same arguments left undone.
 */
public final class TableCommands {
  private final Update update;
  private final Inventory inventory;

  public TableCommands(Update update) {
    this.update = update;
    this.inventory = new Inventory(update.session(), update.pipeline(), update.state());
  }

  /** For a command that changes sinks, and would find a table apart from its state. */
  public void checkNotRenaming() {
    inventory.checkNotRenaming();
  }

  /** With no names, all that the pipeline writes. */
  public void adopt(List<String> names) {
    inventory.checkNotRenaming();
    new Adoption(inventory, this::say).run(names);
  }

  /** The writer picks one of a shared table's. */
  public void release(List<String> names, Optional<String> writer) {
    inventory.checkNotRenaming();
    new Disposal(inventory, writer, this::say).release(names);
  }

  /** The writer picks one of a shared table's. */
  public void drop(List<String> names, Optional<String> writer) {
    inventory.checkNotRenaming();
    new Disposal(inventory, writer, this::say).drop(names);
  }

  /** Each name is a table's, a folder's or a node's. */
  public void rename(String from, String to) {
    if (!inventory.renaming().equals(List.of(from, to))) {
      inventory.checkNotRenaming();
    }
    new Renaming(inventory, from, to, this::say).run();
  }

  private void say(String text) {
    update.listener().noticed(update.pipeline().name(), text);
  }

  static PipelineException ownedByOther(String name, String owner) {
    return new PipelineException(
        ErrorCode.TABLE_OWNED,
        "%s belongs to %s.".formatted(name, owner),
        "Run this for that pipeline, or take it over with 'tables adopt %s'. Nothing was changed."
            .formatted(Orphans.word(name)));
  }

  /** A replay's journal knows its quarantine by its path, and would outlive it. */
  static void checkNoReplayOf(Inventory inventory, List<Holding> quarantines) {
    for (Holding quarantine : quarantines) {
      String identity =
          inventory.paths().absolute(quarantine.path())
              + quarantine.sharedAs().map(" as "::concat).orElse("");
      if (ReplayJournal.of(inventory.pipeline(), identity).isOpen()) {
        throw new PipelineException(
            ErrorCode.STATE_INVALID,
            "A replay of %s was cut short.".formatted(inventory.paths().shown(quarantine.path())),
            "Finish it with a run of the earlier definition. Nothing was changed.");
      }
    }
  }
}
