package io.sluice.run.tables;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.name.Names;
import io.sluice.pipeline.DatasetNames;
import io.sluice.provenance.Provenance;
import io.sluice.provenance.SinkFingerprint;
import io.sluice.provenance.TargetProvenance;
import io.sluice.run.resume.WorkTransfers;
import io.sluice.run.state.RunState;
import io.sluice.write.checkpoint.StreamCheckpoint;
import io.sluice.write.custody.HeldTarget;
import io.sluice.write.custody.Moves;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * {@code tables rename}: the definition has the new name, and all that is stored follows it. Each
 * step does nothing the second time, and no run starts between the first and the last.
 */
final class Renaming {
  private final Inventory inventory;
  private final PortablePaths paths;
  private final Checkpoints checkpoints;
  private final String oldName;
  private final String newName;
  private final Consumer<String> say;
  private final boolean hasBegun;

  /** One sink, before and after. */
  private record Pair(Holding from, Holding to) {}

  Renaming(Inventory inventory, String oldName, String newName, Consumer<String> say) {
    this.inventory = inventory;
    this.paths = inventory.paths();
    this.checkpoints = new Checkpoints(inventory);
    this.oldName = oldName;
    this.newName = newName;
    this.say = say;
    this.hasBegun = !inventory.renaming().isEmpty();
  }

  void run() {
    List<Holding> after = named(inventory.sinks().keySet(), newName);
    List<Holding> before =
        named(inventory.former().stream().filter(Holding::isSink).toList(), oldName);
    if (before.isEmpty() || after.isEmpty()) {
      explainNothingToMove(after);
      return;
    }
    Holding from = before.get(0);
    Holding to = after.get(0);
    boolean moves = !paths.isSame(from.path(), to.path());
    List<Pair> pairs =
        moves ? pair(formerAt(from.path()), sinksAt(to.path())) : pairFlows(before, after);
    List<Holding> quarantines =
        inventory.former().stream().filter(own -> own.feeder().equals(from.path())).toList();
    TableMove table = new TableMove(inventory, from, to, quarantines);
    if (!hasBegun) {
      check(pairs, table, moves);
      inventory.setRenaming(List.of(oldName, newName));
    }
    if (moves) {
      move(table);
    }
    pairs.forEach(this::follow);
    if (moves) {
      moveClaims(from, to, pairs);
      inventory.remove(table.movedQuarantines());
      inventory.add(
          inventory.defined().stream().filter(own -> own.feeder().equals(to.path())).toList());
    }
    inventory.remove(pairs.stream().map(Pair::from).toList());
    inventory.add(pairs.stream().map(Pair::to).toList());
    inventory.setRenaming(List.of());
    say.accept(
        moves
            ? "moved %s to %s, with all its state"
                .formatted(paths.shown(from.path()), paths.shown(to.path()))
            : "renamed flow '%s' of %s to '%s'"
                .formatted(from.node(), paths.shown(to.path()), to.node()));
  }

  /** If the table has not moved, nothing has, and runs need not wait. */
  private void move(TableMove table) {
    try {
      table.moveTable();
    } catch (PipelineException failure) {
      if (!hasBegun && table.isUnmoved()) {
        inventory.setRenaming(List.of());
      }
      throw failure;
    }
    table.moveQuarantines();
  }

  /** The sinks of a table, or else a node's first. A flow is mostly named as its table is. */
  private List<Holding> named(Collection<Holding> sinks, String name) {
    boolean mayBeTable =
        name.contains("/") || Stream.of(name.split("\\.", -1)).allMatch(DatasetNames::isPart);
    List<Holding> ofTable = mayBeTable ? inventory.at(sinks, inventory.resolve(name)) : List.of();
    return ofTable.isEmpty()
        ? sinks.stream().filter(sink -> sink.node().equalsIgnoreCase(name)).limit(1).toList()
        : ofTable;
  }

  private List<Holding> formerAt(String path) {
    return inventory.at(inventory.former(), path).stream().filter(Holding::isSink).toList();
  }

  private List<Holding> sinksAt(String path) {
    return inventory.at(inventory.sinks().keySet(), path);
  }

  /** Within one table, whose other flows stay as they are. */
  private List<Pair> pairFlows(List<Holding> before, List<Holding> after) {
    List<Holding> olds = withNode(before, oldName);
    List<Holding> news = withNode(after, newName);
    if (olds.size() > 1 || news.size() > 1) {
      throw ambiguous(olds, news);
    }
    return pair(olds, news);
  }

  private static List<Holding> withNode(List<Holding> sinks, String node) {
    List<Holding> own = sinks.stream().filter(sink -> sink.node().equalsIgnoreCase(node)).toList();
    return own.isEmpty() ? sinks : own;
  }

  /** By writer; by node; by a node's name with the table's replaced; or as the only two left. */
  private List<Pair> pair(List<Holding> before, List<Holding> after) {
    List<Holding> olds = new ArrayList<>(before);
    List<Holding> news = new ArrayList<>(after);
    List<Pair> pairs = new ArrayList<>();
    List<BiPredicate<Holding, Holding>> rules =
        List.of(
            (from, to) -> !from.writer().isEmpty() || from.node().equals(to.node()),
            (from, to) -> withoutTable(from).equals(withoutTable(to)),
            (from, to) -> olds.size() == 1 && news.size() == 1);
    for (BiPredicate<Holding, Holding> rule : rules) {
      for (Holding from : List.copyOf(olds)) {
        Optional<Holding> match =
            news.stream()
                .filter(to -> from.writer().equals(to.writer()) && rule.test(from, to))
                .findFirst();
        if (match.isPresent()) {
          pairs.add(new Pair(from, match.get()));
          olds.remove(from);
          news.remove(match.get());
        }
      }
    }
    if (!olds.isEmpty() && !news.isEmpty()) {
      Holding from = olds.get(0);
      throw from.writer().equals(news.get(0).writer())
          ? ambiguous(olds, news)
          : writerChanged(paths.shown(from.path()), from.writer(), news.get(0));
    }
    // Flows that the definition has lost keep their state, for when they come back.
    for (Holding from : olds) {
      Holding to = from.at(after.get(0).path());
      pairs.add(new Pair(from, to.withCheckpoint(beside(from.checkpoint(), to.key()))));
    }
    return pairs;
  }

  private String withoutTable(Holding sink) {
    String table = sink.path().substring(sink.path().lastIndexOf('/') + 1);
    return sink.node().toLowerCase(Locale.ROOT).replace(table.toLowerCase(Locale.ROOT), "/");
  }

  private void check(List<Pair> pairs, TableMove table, boolean moves) {
    if (moves) {
      table.check();
    } else {
      table.checkOwner();
    }
    for (Pair pair : pairs) {
      Holding to = pair.to();
      boolean hasRun = inventory.state().filled().containsKey(to.key());
      if (hasRun && !moves) {
        throw new PipelineException(
            ErrorCode.CHECKPOINT_CONFLICT,
            "Flow '%s' has already run, with a state of its own.".formatted(to.node()),
            "Go on with that, or rebuild the table with '--refresh full'. Nothing was changed.");
      }
      if (hasRun && inventory.targetOf(to).exists()) {
        throw TableMove.taken(newName, to.node());
      }
      String checkpoint = checkpointOf(pair);
      checkpoints.checkMove(checkpoint, to.checkpoint());
      boolean isUnfinished =
          checkpoints.exists(checkpoint)
              ? checkpoints.progressAt(checkpoint) == StreamCheckpoint.Progress.UNFINISHED
              : new WorkTransfers(inventory.pipeline()).awaitsCommit(pair.from().key());
      if (moves && isUnfinished) {
        table.checkHasNoQuarantine();
      }
    }
  }

  private void follow(Pair pair) {
    Holding from = pair.from();
    Holding to = pair.to();
    checkpoints.move(checkpointOf(pair), to.checkpoint());
    HeldTarget target = inventory.targetOf(to);
    String before = RunState.onceApplication(from.key());
    String after = RunState.onceApplication(to.key());
    Moves.copyMarkers(
        target,
        marker ->
            marker.endsWith(before)
                ? marker.substring(0, marker.length() - before.length()) + after
                : marker);
    TargetProvenance provenance = target.provenance(to.sharedAs());
    if (provenance.find().flatMap(TargetProvenance.Found::record).isPresent()) {
      provenance.amend(record -> renamed(record, from.node(), to.node()), List.of());
    }
    new WorkTransfers(inventory.pipeline()).moved(from.key(), to.key());
    inventory.state().rename(from.key(), to.key(), to.place());
  }

  private static Provenance renamed(Provenance record, String from, String to) {
    Map<String, SinkFingerprint> nodes = new HashMap<>(record.nodes());
    // Without an inventory, only the record knows the node.
    boolean takesOnlyOne = from.isEmpty() && nodes.size() == 1;
    SinkFingerprint fingerprint =
        nodes.remove(takesOnlyOne ? nodes.keySet().iterator().next() : from);
    if (fingerprint != null) {
      nodes.put(to, fingerprint);
    }
    return new Provenance(record.pipeline(), record.file(), record.properties(), nodes);
  }

  /** A checkpoint names all sinks of its stream, also those that are not the first. */
  private void moveClaims(Holding from, Holding to, List<Pair> pairs) {
    Set<String> moved = new TreeSet<>();
    pairs.forEach(pair -> moved.add(pair.to().checkpoint()));
    inventory.sinks().keySet().stream()
        .filter(sink -> pairs.stream().anyMatch(pair -> pair.to().node().equals(sink.node())))
        .forEach(sink -> moved.add(sink.checkpoint()));
    for (String checkpoint : moved) {
      if (checkpoints.exists(checkpoint)) {
        checkpoints
            .at(checkpoint)
            .sinkMoved(inventory.targetOf(from).location(), inventory.targetOf(to).location());
      }
    }
  }

  /** Without an inventory, a root_path is known only from the new checkpoint's place. */
  private String checkpointOf(Pair pair) {
    String recorded = pair.from().checkpoint();
    return checkpoints.exists(recorded)
        ? recorded
        : beside(pair.to().checkpoint(), pair.from().key());
  }

  private static String beside(String checkpoint, String key) {
    return checkpoint.isEmpty()
        ? ""
        : checkpoint.substring(0, checkpoint.lastIndexOf('/') + 1) + Names.folderFor(key);
  }

  /** It is no error to repeat a rename that has ended, or to rename what has no state. */
  private void explainNothingToMove(List<Holding> after) {
    if (!named(inventory.defined(), oldName).isEmpty()) {
      throw new PipelineException(
          ErrorCode.OPTION_CONFLICT,
          "The pipeline still writes %s.".formatted(oldName),
          "Rename it in the definition first. Nothing was changed.");
    }
    List<Holding> olds = named(inventory.former(), oldName);
    if (!olds.isEmpty() && olds.get(0).role() == Holding.Role.VIEW) {
      throw new PipelineException(
          ErrorCode.UNSUPPORTED,
          "%s is a view, which has no rows to move.".formatted(oldName),
          "Delete it with 'tables drop'; the next run defines the new one.");
    }
    if (after.isEmpty()) {
      throw new PipelineException(
          ErrorCode.TARGET_MISSING,
          "The pipeline has no table, folder or node with one that is named %s.".formatted(newName),
          "Rename it in the definition first. Nothing was changed.");
    }
    inventory.checkNotRenaming();
    if (!inventory.state().hasRun(after.get(0).key())) {
      throw new PipelineException(
          ErrorCode.TARGET_MISSING,
          "The pipeline has no orphan or former flow named %s.".formatted(oldName),
          "Give a name that 'tables' lists, or 'tables adopt' it first. Nothing was changed.");
    }
    say.accept("%s has its state, and nothing is left of %s to move".formatted(newName, oldName));
  }

  private PipelineException ambiguous(List<Holding> olds, List<Holding> news) {
    return new PipelineException(
        ErrorCode.OPTION_CONFLICT,
        "It is not clear which of the flows %s has become which of %s."
            .formatted(
                olds.stream().map(Holding::node).toList(),
                news.stream().map(Holding::node).toList()),
        "Rename the table while its flows keep their names, and then each flow by its own name."
            + " Nothing was changed.");
  }

  static PipelineException writerChanged(String table, String writer, Holding sink) {
    if (writer.isEmpty()) {
      return new PipelineException(
          ErrorCode.SHARING_CONFLICT,
          "%s is not shared, but node '%s' would share it.".formatted(table, sink.node()),
          "Change one thing at a time. Nothing was changed.");
    }
    return new PipelineException(
        ErrorCode.SHARING_CONFLICT,
        "The rows in %s carry the writer id '%s', and node '%s' would write them again under another."
            .formatted(table, writer, sink.node()),
        "Give its sink 'shared.writer_id: %s', and repeat this command. Nothing was changed."
            .formatted(writer));
  }
}
