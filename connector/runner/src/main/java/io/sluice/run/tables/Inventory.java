package io.sluice.run.tables;

import io.sluice.catalog.NamedTargets;
import io.sluice.catalog.StoredViews;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.name.Names;
import io.sluice.name.TableName;
import io.sluice.pipeline.LooseFiles;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeView;
import io.sluice.pipeline.NodeWrite;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.edit.Owners;
import io.sluice.run.state.NodeSessions;
import io.sluice.run.state.RunState;
import io.sluice.spec.Format;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TargetSpec;
import io.sluice.storage.StateFile;
import io.sluice.stored.StoredFormat;
import io.sluice.write.custody.HeldTarget;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/**
 * What a pipeline has written so far, beside what its definition writes now. It only names the
 * candidates for orphans: each table's own record says whose it is.
 */
final class Inventory {
  private static final String SUFFIX = ".tables";

  private final Map<List<String>, Holding> held = new LinkedHashMap<>();
  private final Map<Holding, NodeSink> sinks = new LinkedHashMap<>();
  private final Map<Holding, String> defined = new LinkedHashMap<>();
  private final Map<String, List<Holding>> ofNeighbours = new HashMap<>();
  private final Map<String, SparkSession> sessions = new HashMap<>();
  private final SparkSession base;
  private final PipelineSpec pipeline;
  private final RunState state;
  private final PortablePaths paths;
  private Optional<Stored> stored;
  private List<String> renaming;

  /**
   * The file's content.
   *
   * @param renaming the old and the new name, while a rename has begun and not ended
   */
  record Stored(List<Holding> holdings, List<String> renaming) {}

  /** Writes nothing. */
  Inventory(SparkSession session, PipelineSpec pipeline, RunState state) {
    this.base = session;
    this.pipeline = pipeline;
    this.state = state;
    this.paths = new PortablePaths(pipeline);
    this.stored = fileOf(folderName()).read();
    this.renaming = stored.map(Stored::renaming).orElse(List.of());
    pipeline.nodes().forEach(this::define);
    if (stored.isPresent()) {
      add(stored.get().holdings());
    } else {
      add(new SinkKeyReader(this).holdingsOf(state, folderName()));
      add(sinks.keySet().stream().filter(sink -> state.hasRun(sink.key())).toList());
    }
  }

  /** With the pipeline's settings. */
  SparkSession session() {
    return sessions.computeIfAbsent("", first -> NodeSessions.open(base, pipeline));
  }

  PipelineSpec pipeline() {
    return pipeline;
  }

  RunState state() {
    return state;
  }

  Owners owners() {
    return new Owners(pipeline);
  }

  PortablePaths paths() {
    return paths;
  }

  /** What the definition writes. A sink's quarantine counts also while no rule fills it. */
  Set<Holding> defined() {
    return defined.keySet();
  }

  /** The definition's sinks that have a path. */
  Map<Holding, NodeSink> sinks() {
    return sinks;
  }

  List<Holding> held() {
    return List.copyOf(held.values());
  }

  List<Holding> at(Collection<Holding> holdings, String path) {
    return holdings.stream().filter(holding -> paths.isSame(holding.path(), path)).toList();
  }

  /** Those that the definition no longer has, though another sink may fill their table. */
  List<Holding> former() {
    Map<List<String>, Holding> former = new LinkedHashMap<>(held);
    defined().forEach(holding -> former.remove(holding.id()));
    return former.values().stream().filter(holding -> !mayBeAnothers(holding)).toList();
  }

  /** Whether the definition writes its place; of a shared table, as its writer. */
  boolean isWritten(Holding holding) {
    boolean isOneWriters = holding.isSink() && !holding.writer().isEmpty();
    return at(defined(), holding.path()).stream()
        .anyMatch(own -> !isOneWriters || own.writer().equals(holding.writer()));
  }

  HeldTarget targetOf(Holding holding) {
    return targetAt(holding.path(), holding.format());
  }

  /** No credentials are stored, so it borrows those of a sink at that place, or in that store. */
  HeldTarget targetAt(String portable, Format format) {
    String path = paths.absolute(portable);
    String store = PortablePaths.storeOf(portable);
    HeldTarget inStore = null;
    for (NodeSpec node : pipeline.nodes()) {
      for (TargetSpec own : node.sinks().stream().flatMap(Inventory::targetsOf).toList()) {
        String place = paths.of(own.path());
        if (place.equals(portable) && own.format() == format) {
          return new HeldTarget(sessionOf(node), own);
        }
        if (inStore == null && !store.isEmpty() && PortablePaths.storeOf(place).equals(store)) {
          inStore =
              new HeldTarget(sessionOf(node), TargetSpec.at(path, format, own.storageOptions()));
        }
      }
    }
    return inStore != null
        ? inStore
        : new HeldTarget(session(), TargetSpec.at(path, format, Map.of()));
  }

  StoredViews viewOf(Holding view) {
    List<String> name = new ArrayList<>(List.of(NodeSessions.CATALOG));
    name.addAll(pipeline.names().nameOf(paths.absolute(view.path())).orElseThrow());
    return new StoredViews(session(), NamedTargets.resolve(session(), TableName.of(name)));
  }

  String resolve(String name) {
    return paths.resolve(
        name, Stream.concat(defined().stream(), held().stream()).map(Holding::path).toList());
  }

  /** Adds what these nodes are about to write. */
  void willRun(Collection<String> nodes) {
    Set<String> running = Set.copyOf(nodes);
    add(defined().stream().filter(holding -> running.contains(defined.get(holding))).toList());
  }

  void add(Collection<Holding> holdings) {
    holdings.forEach(holding -> held.put(holding.id(), holding));
  }

  void remove(Collection<Holding> holdings) {
    holdings.forEach(holding -> held.remove(holding.id()));
  }

  List<String> renaming() {
    return renaming;
  }

  void setRenaming(List<String> names) {
    renaming = names;
    save();
  }

  /** Halfway through a rename, a stream would find its table but not its checkpoint. */
  void checkNotRenaming() {
    if (!renaming.isEmpty()) {
      throw new PipelineException(
          ErrorCode.STATE_INVALID,
          "The renaming of %s to %s was cut short.".formatted(renaming.get(0), renaming.get(1)),
          "Finish it with 'tables rename %s %s', under the same definition."
              .formatted(renaming.get(0), renaming.get(1)));
    }
  }

  /** Only if it has changed. */
  void save() {
    Stored now = new Stored(held(), renaming);
    if (!stored.equals(Optional.of(now))) {
      fileOf(folderName()).write(now);
      stored = Optional.of(now);
    }
  }

  /** How the pipeline's state files and its folder of checkpoints are named. */
  String folderName() {
    return Names.folderFor(pipeline.name());
  }

  /** The same for each other pipeline that has run in this root. */
  List<String> neighbours() {
    return Stream.ofNullable(stateFolder().toFile().list())
        .flatMap(Arrays::stream)
        .filter(name -> name.matches("[^.]+\\.(json|tables)"))
        .map(name -> name.substring(0, name.indexOf('.')))
        .filter(name -> !name.equals(folderName()))
        .distinct()
        .sorted()
        .toList();
  }

  RunState stateOf(String neighbour) {
    return RunState.read(stateFolder().resolve(neighbour + ".json"));
  }

  /** As it was when it was first asked for. */
  List<Holding> heldBy(String neighbour) {
    return ofNeighbours.computeIfAbsent(neighbour, this::readHoldings);
  }

  private List<Holding> readHoldings(String neighbour) {
    return fileOf(neighbour)
        .read()
        .map(Stored::holdings)
        .orElseGet(() -> new SinkKeyReader(this).holdingsOf(stateOf(neighbour), neighbour));
  }

  /** The caller has the neighbour's lock. */
  void takeFrom(String neighbour, Collection<Holding> holdings) {
    Optional<Stored> theirs = fileOf(neighbour).read();
    if (theirs.isPresent()) {
      List<Holding> rest = new ArrayList<>(theirs.get().holdings());
      rest.removeAll(holdings);
      fileOf(neighbour).write(new Stored(rest, theirs.get().renaming()));
    }
  }

  Path stateFolder() {
    return pipeline.root().system().resolve("state");
  }

  private SparkSession sessionOf(NodeSpec node) {
    return sessions.computeIfAbsent(node.name(), first -> NodeSessions.open(base, pipeline, node));
  }

  private static Stream<TargetSpec> targetsOf(NodeSink sink) {
    return Stream.concat(sink.spec().targetWithPath().stream(), sink.spec().quarantine().stream());
  }

  private StateFile<Stored> fileOf(String folderName) {
    return new StateFile<>(
        stateFolder().resolve(folderName + SUFFIX),
        StoredFormat.INVENTORY,
        Stored.class,
        "Restore it, or delete it: the run state tells most of it.");
  }

  /** SQL files without a spec all have one name, and so one inventory. */
  private boolean mayBeAnothers(Holding holding) {
    LooseFiles files = pipeline.looseFiles().orElse(null);
    if (files == null || !holding.file().isEmpty()) {
      return owners().otherOwnerAt(holding.file()).isPresent();
    }
    Path folder = pipeline.names().folder();
    return !folder.equals(pipeline.root().folder().getParent())
        || (!files.entry().equals(folder)
            && Stream.ofNullable(folder.toFile().list())
                    .flatMap(Arrays::stream)
                    .filter(name -> name.toLowerCase(Locale.ROOT).endsWith(".sql"))
                    .count()
                > 1);
  }

  private void define(NodeSpec node) {
    String file = owners().routeTo(node);
    for (NodeWrite write : node.writes()) {
      for (NodeSink sink : write.sinks()) {
        SinkSpec spec = sink.spec();
        String path = spec.hasPath() ? paths.of(spec.target().path()) : "";
        String writer = spec.sharing().name().orElse("");
        if (spec.hasPath()) {
          String checkpoint =
              sink.equals(write.first()) ? write.checkpoint().map(paths::of).orElse("") : "";
          Format format = spec.target().format();
          Holding own =
              new Holding(
                  Holding.Role.SINK,
                  path,
                  format,
                  writer,
                  sink.key(),
                  node.name(),
                  checkpoint,
                  "",
                  file);
          sinks.put(own, sink);
          defined.put(own, node.name());
        }
        spec.quarantine()
            .map(own -> Holding.ofQuarantine(paths.of(own.path()), own.format(), writer, path))
            .ifPresent(own -> defined.put(own.definedIn(file), node.name()));
      }
    }
    for (NodeView view : node.views()) {
      if (view instanceof NodeView.Stored own) {
        defined.put(Holding.ofView(paths.of(own.path()), node.name()).definedIn(file), node.name());
      }
    }
  }
}
