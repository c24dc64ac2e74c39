package io.sluice.run.tables;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.name.Names;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeWrite;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.provenance.TargetProvenance;
import io.sluice.run.resume.WorkTransfers;
import io.sluice.run.state.RunLock;
import io.sluice.run.state.RunState;
import io.sluice.spec.Format;
import io.sluice.write.custody.HeldTarget;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * {@code tables adopt}. Checkpoints and run state go by the pipeline's name, so it takes them over
 * from a former owner in the same root.
 */
final class Adoption {
  private final Inventory inventory;
  private final PipelineSpec pipeline;
  private final PortablePaths paths;
  private final Checkpoints checkpoints;
  private final Consumer<String> say;

  /**
   * A sink that changes hands.
   *
   * @param former the folder name of the pipeline in this root that has its state
   */
  private record Handover(Holding sink, Optional<String> former) {}

  Adoption(Inventory inventory, Consumer<String> say) {
    this.inventory = inventory;
    this.pipeline = inventory.pipeline();
    this.paths = inventory.paths();
    this.checkpoints = new Checkpoints(inventory);
    this.say = say;
  }

  /** With no names, all that the pipeline writes. */
  void run(List<String> names) {
    Map<String, Holding> sinks = new LinkedHashMap<>();
    for (Holding sink : names.isEmpty() ? inventory.sinks().keySet() : sinksNamed(names)) {
      sinks.put(sink.key(), sink);
      // Also the flows of other names, or a renamed one would add its rows again unnoticed.
      ofNeighboursAt(sink.path()).forEach(flow -> sinks.putIfAbsent(flow.key(), flow));
    }
    List<Handover> handovers = new ArrayList<>();
    sinks.values().forEach(sink -> handoverOf(sink).ifPresent(handovers::add));
    Set<String> formers = new TreeSet<>();
    handovers.forEach(handover -> handover.former().ifPresent(formers::add));
    if (names.isEmpty() && formers.isEmpty()) {
      formerOfPathless().ifPresent(formers::add);
    }
    List<RunLock> locks = new ArrayList<>();
    try {
      for (String former : formers) {
        Path file = inventory.stateFolder().resolve(former + ".lock");
        locks.add(RunLock.take(file, "The former owner", pipeline));
      }
      Set<String> keys = new HashSet<>(sinks.keySet());
      if (names.isEmpty()) {
        pipeline.nodes().forEach(node -> node.sinks().forEach(sink -> keys.add(sink.key())));
      }
      takeUnfinishedWork(formers, keys);
      if (names.isEmpty()) {
        formers.forEach(this::takePathless);
      }
      // Owners change last: until then a run is refused, and a second call finds the former one.
      handovers.forEach(this::takeState);
      handovers.forEach(this::takeOwnership);
    } finally {
      locks.forEach(RunLock::close);
    }
    if (handovers.isEmpty() && formers.isEmpty()) {
      say.accept("there is nothing to adopt");
    }
  }

  /** Its nodes hand rows to one another, so it changes hands whole or not at all. */
  private void takeUnfinishedWork(Set<String> formers, Set<String> adopted) {
    WorkTransfers work = new WorkTransfers(pipeline);
    List<String> concerned =
        formers.stream()
            .filter(other -> !Collections.disjoint(work.sinksOf(other), adopted))
            .toList();
    if (concerned.isEmpty()) {
      return;
    }
    if (concerned.size() > 1
        || !adopted.containsAll(work.sinksOf(concerned.get(0)))
        || !work.sinksOf(inventory.folderName()).isEmpty()) {
      throw new PipelineException(
          ErrorCode.STATE_INVALID,
          "The former owner's last run is unfinished, and this pipeline cannot complete it.",
          "Finish it with a run of that pipeline, or adopt all its tables at once. Nothing was"
              + " changed.");
    }
    work.takeFrom(concerned.get(0));
  }

  private Set<Holding> sinksNamed(List<String> names) {
    Set<Holding> sinks = new LinkedHashSet<>();
    for (String name : names) {
      String path = inventory.resolve(name);
      List<Holding> own = inventory.at(inventory.sinks().keySet(), path);
      if (own.isEmpty()) {
        own = unwrittenAt(name, path);
      }
      if (!inventory.targetOf(own.get(0)).exists()) {
        throw missing(name);
      }
      sinks.addAll(own);
    }
    return sinks;
  }

  /**
   * A table that the pipeline does not write becomes its orphan, with its former owner's streams.
   */
  private List<Holding> unwrittenAt(String name, String path) {
    Format format =
        inventory.targetAt(path, Format.DELTA).storedFormat().orElseThrow(() -> missing(name));
    HeldTarget target = inventory.targetAt(path, format);
    if (target.isShared() || !target.sources().isEmpty()) {
      throw new PipelineException(
          ErrorCode.UNSUPPORTED,
          "%s is shared or a quarantine, so it has no owner of its own.".formatted(name),
          "Adopt a sink that writes it. Nothing was changed.");
    }
    // One that it has released is still in its own run state.
    List<Holding> earlier =
        new SinkKeyReader(inventory).holdingsOf(inventory.state(), inventory.folderName());
    List<Holding> sinks = new ArrayList<>(ofNeighboursAt(path));
    inventory.at(earlier, path).stream().filter(Holding::isSink).forEach(sinks::add);
    return sinks.isEmpty()
        ? List.of(new Holding(Holding.Role.SINK, path, format, "", path, "", "", ""))
        : sinks;
  }

  /** The other pipelines' sinks of an unshared table, as they would be this one's. */
  private List<Holding> ofNeighboursAt(String path) {
    List<Holding> sinks = new ArrayList<>();
    for (String neighbour : inventory.neighbours()) {
      for (Holding theirs : inventory.at(inventory.heldBy(neighbour), path)) {
        if (theirs.isSink() && theirs.writer().isEmpty()) {
          String own = paths.usualCheckpoint(inventory.folderName(), theirs.key());
          boolean isUsual =
              theirs.checkpoint().equals(paths.usualCheckpoint(neighbour, theirs.key()));
          sinks.add(isUsual ? theirs.withCheckpoint(own) : theirs);
        }
      }
    }
    return sinks;
  }

  /** Empty if there is no table, or the pipeline has it already. */
  private Optional<Handover> handoverOf(Holding sink) {
    TargetProvenance.Found found =
        inventory.targetOf(sink).provenance(sink.sharedAs()).find().orElse(null);
    if (found == null) {
      return Optional.empty();
    }
    Optional<String> owner = found.owner();
    if (owner.equals(Optional.of(pipeline.name()))) {
      boolean isListed =
          inventory.isWritten(sink) || !inventory.at(inventory.former(), sink.path()).isEmpty();
      return isListed && inventory.owners().otherOwnerOf(found).isEmpty()
          ? Optional.empty()
          : Optional.of(new Handover(sink, Optional.empty()));
    }
    boolean hasFilled = inventory.state().filled().containsKey(sink.key());
    if (!hasFilled) {
      checkWriterIsKept(sink);
    }
    List<String> formers =
        inventory.neighbours().stream()
            .filter(other -> owner.map(Names::folderFor).map(other::equals).orElse(!hasFilled))
            .filter(other -> owner.isPresent() || inventory.stateOf(other).hasRun(sink.key()))
            .toList();
    Optional<String> former = formers.size() == 1 ? Optional.of(formers.get(0)) : Optional.empty();
    if (owner.isEmpty()
        && former.isEmpty()
        && sink.sharedAs().isPresent()
        && found.record().isEmpty()) {
      return Optional.empty(); // A new writer of a shared table takes nothing over.
    }
    former.ifPresent(other -> checkpoints.checkMove(checkpointOf(other, sink), sink.checkpoint()));
    return Optional.of(new Handover(sink, former));
  }

  /** A default id has the pipeline's name in it, and each row has the id. */
  private void checkWriterIsKept(Holding sink) {
    if (!sink.writer().equals(pipeline.name() + "." + sink.node())) {
      return;
    }
    for (String other : inventory.neighbours()) {
      for (Holding theirs : inventory.at(inventory.heldBy(other), sink.path())) {
        String suffix = "." + sink.node();
        String id = theirs.writer();
        if (id.endsWith(suffix)
            && Names.folderFor(id.substring(0, id.length() - suffix.length())).equals(other)) {
          throw Renaming.writerChanged(paths.shown(sink.path()), id, sink);
        }
      }
    }
  }

  private void takeState(Handover handover) {
    Holding sink = handover.sink();
    String former = handover.former().orElse(null);
    List<Holding> theirs = new ArrayList<>();
    if (former != null) {
      RunState state = inventory.stateOf(former);
      for (Holding other : inventory.heldBy(former)) {
        if ((other.path().equals(sink.path()) || other.feeder().equals(sink.path()))
            && other.writer().equals(sink.writer())
            && (!other.isSink() || other.key().equals(sink.key()))) {
          theirs.add(other);
        }
      }
      if (state.hasRun(sink.key())) {
        checkpoints.move(checkpointOf(former, sink), sink.checkpoint());
        inventory.state().take(state, sink.key(), sink.place());
        say.accept("took over the state of " + nameOf(sink));
      }
    }
    // What no node writes is listed for any file of the pipeline.
    String file = sink.file().isEmpty() || !inventory.isWritten(sink) ? anyFile() : sink.file();
    inventory.add(
        Stream.concat(theirs.stream(), Stream.of(sink)).map(own -> own.definedIn(file)).toList());
    inventory.save();
    if (former != null) {
      inventory.stateOf(former).forget(List.of(sink.key()));
      inventory.takeFrom(former, theirs);
    }
  }

  private void takeOwnership(Handover handover) {
    Holding sink = handover.sink();
    TargetProvenance provenance = inventory.targetOf(sink).provenance(sink.sharedAs());
    Optional<TargetProvenance.Found> found = provenance.find();
    Optional<String> other = found.flatMap(inventory.owners()::otherOwnerOf);
    if (other.isPresent() || found.flatMap(TargetProvenance.Found::owner).isEmpty()) {
      provenance.amend(record -> record.ownedBy(pipeline.name()), List.of());
      String from = other.map(" from "::concat).orElse("");
      say.accept("adopted %s%s".formatted(paths.shown(sink.path()), from));
    }
  }

  /** Where no table tells the former name: the one pipeline here that has filled the same sinks. */
  private Optional<String> formerOfPathless() {
    List<String> keys =
        pipeline.nodes().stream()
            .flatMap(node -> node.sinks().stream())
            .map(NodeSink::key)
            .toList();
    List<String> formers =
        inventory.neighbours().stream()
            .filter(other -> !keys.isEmpty() && inventory.stateOf(other).sinks().containsAll(keys))
            .toList();
    return formers.size() == 1 ? Optional.of(formers.get(0)) : Optional.empty();
  }

  /**
   * Views, topics and custom writers have no owner, but a stream would send them every row again.
   */
  private void takePathless(String former) {
    Set<List<String>> defined =
        inventory.defined().stream().map(Holding::id).collect(Collectors.toSet());
    List<Holding> ownerless =
        inventory.heldBy(former).stream()
            .filter(
                theirs ->
                    !theirs.isSink() && theirs.feeder().isEmpty() && defined.contains(theirs.id()))
            .toList();
    inventory.add(ownerless);
    inventory.save();
    inventory.takeFrom(former, ownerless);
    RunState state = inventory.stateOf(former);
    for (NodeSpec node : pipeline.nodes()) {
      for (NodeWrite write : node.writes()) {
        for (NodeSink sink : write.sinks()) {
          if (sink.spec().hasPath()
              || !state.hasRun(sink.key())
              || inventory.state().filled().containsKey(sink.key())) {
            continue;
          }
          if (sink.equals(write.first()) && write.checkpoint().isPresent()) {
            String own = paths.of(write.checkpoint().get());
            if (own.equals(paths.usualCheckpoint(inventory.folderName(), sink.key()))) {
              checkpoints.move(paths.usualCheckpoint(former, sink.key()), own);
            }
          }
          inventory.state().take(state, sink.key(), RunState.placeOf(node, sink));
          state.forget(List.of(sink.key()));
          say.accept("took over the state of node '%s'".formatted(node.name()));
        }
      }
    }
  }

  /** One that the definition places itself is where it was. */
  private String checkpointOf(String former, Holding sink) {
    String usual = paths.usualCheckpoint(former, sink.key());
    return inventory.heldBy(former).stream()
        .filter(theirs -> theirs.key().equals(sink.key()))
        .map(Holding::checkpoint)
        .findFirst()
        .orElse(usual);
  }

  private String anyFile() {
    return pipeline.nodes().stream().map(inventory.owners()::routeTo).findFirst().orElse("");
  }

  private String nameOf(Holding sink) {
    String table = paths.shown(sink.path());
    return sink.isFlow() ? "flow '%s' into %s".formatted(sink.node(), table) : table;
  }

  private static PipelineException missing(String name) {
    return new PipelineException(
        ErrorCode.TARGET_MISSING,
        "There is no table %s to adopt.".formatted(name),
        "Give a name that 'tables' lists. Nothing was changed.");
  }
}
