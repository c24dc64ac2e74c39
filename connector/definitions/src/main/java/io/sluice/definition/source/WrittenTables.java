package io.sluice.definition.source;

import io.sluice.definition.yaml.DefinitionPaths;
import io.sluice.definition.yaml.Problems;
import io.sluice.error.Location;
import io.sluice.error.Refusals;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeView;
import io.sluice.pipeline.NodeWrite;
import io.sluice.pipeline.SourceSpec;
import io.sluice.spec.Format;
import io.sluice.spec.Sharing;
import io.sluice.spec.TargetSpec;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Who writes which table, view and checkpoint. It refuses two writes that would destroy each
 * other's.
 */
public final class WrittenTables {
  /** A sink's table or folder, or its quarantine. */
  public record Write(String identity, TargetSpec target, String node, NodeSink sink) {}

  /** Something that is one node's alone. */
  private record Claim(String node, Location location) {
    @Override
    public String toString() {
      return "node '%s' (%s)".formatted(node, location);
    }
  }

  /** By identity, in order, so that what lies inside a folder comes right after it. */
  private final TreeMap<String, List<Write>> writes = new TreeMap<>();

  private final Map<String, Claim> claims = new HashMap<>();
  private final Map<String, SourceSpec.Origin> byPath = new HashMap<>();
  private final Map<String, String> virtualViews = new HashMap<>();
  private final Map<String, Format> formats = new HashMap<>();
  private final Map<Path, Optional<Path>> realPaths = new HashMap<>();
  private final Problems problems;

  public WrittenTables(Problems problems) {
    this.problems = problems;
  }

  public void add(String node, NodeWrite write) {
    write.sinks().stream()
        .filter(NodeSink::isReadable)
        .forEach(sink -> formats.putIfAbsent(node, sink.spec().target().format()));
    boolean reported = false;
    for (NodeSink sink : write.sinks()) {
      for (TargetSpec target : sink.targets()) {
        Write added =
            new Write(DefinitionPaths.identity(target.path(), realPaths), target, node, sink);
        // A sink that clashes in its table usually does in its quarantine too: once is enough.
        reported =
            reported
                || overlapping(added.identity()).stream()
                    .anyMatch(earlier -> reportClash(earlier, added))
                || isTaken(added.identity(), sink.location(), target.toString());
        writes.computeIfAbsent(added.identity(), first -> new ArrayList<>()).add(added);
        byPath.put(
            target.path(),
            new SourceSpec.Table(
                target.path(), target.format(), target.storageOptions(), List.of()));
      }
    }
    if (!reported && write.checkpoint().isPresent()) {
      String folder = write.checkpoint().get();
      claim(
          DefinitionPaths.identity(folder, realPaths),
          new Claim(node, write.first().location()),
          "checkpoint " + new Refusals(folder).target());
    }
  }

  public void add(String node, NodeView view) {
    Claim claim = new Claim(node, view.location());
    if (view instanceof NodeView.Stored stored) {
      String identity = DefinitionPaths.identity(stored.path(), realPaths);
      overlapping(identity).stream()
          .findFirst()
          .ifPresent(
              table -> claims.put(identity, new Claim(table.node(), table.sink().location())));
      claim(identity, claim, stored.path());
      byPath.put(stored.path(), new SourceSpec.NodeOutput(node, Map.of(), true));
    } else {
      String name = ((NodeView.Virtual) view).name().toLowerCase(Locale.ROOT);
      claim("view " + name, claim, name);
      virtualViews.put(name, node);
    }
  }

  /** The {@link DefinitionPaths#identity} of each table. */
  Set<String> identities() {
    return writes.keySet();
  }

  /** How each table and stored view is read, by its path. */
  public Map<String, SourceSpec.Origin> byPath() {
    return byPath;
  }

  /** That of the sink from which a node is read. */
  Optional<Format> formatOf(String node) {
    return Optional.ofNullable(formats.get(node));
  }

  /** The node of each, by the view's name in lower case. */
  public Map<String, String> virtualViews() {
    return virtualViews;
  }

  /** The writes of the table which the path is, or lies in. */
  public List<Write> at(String path) {
    return holding(DefinitionPaths.identity(path, realPaths));
  }

  /** The writes whose files a pattern picks up. */
  public List<Write> reachedBy(String glob, String format, boolean descends) {
    List<Write> inside = at(GlobReach.unescaped(glob));
    Predicate<String> reaches = GlobReach.of(glob, descends);
    if (!inside.isEmpty()) {
      return inside;
    }
    return writes.entrySet().stream()
        .filter(table -> reaches.test(table.getKey()))
        .flatMap(table -> table.getValue().stream())
        .filter(write -> readerOfFiles(write.target().format()).equals(format))
        .toList();
  }

  private static String readerOfFiles(Format format) {
    return format == Format.DELTA ? "parquet" : format.source();
  }

  private List<Write> holding(String identity) {
    return IntStream.range(0, identity.length())
        .filter(end -> identity.charAt(end) == '/')
        .boxed()
        .flatMap(end -> writes.getOrDefault(identity.substring(0, end + 1), List.of()).stream())
        .toList();
  }

  private List<Write> overlapping(String identity) {
    return Stream.concat(
            holding(identity).stream(),
            writes.subMap(identity, false, identity + Character.MAX_VALUE, false).values().stream()
                .flatMap(List::stream))
        .toList();
  }

  private void claim(String identity, Claim claim, String shown) {
    if (!isTaken(identity, claim.location(), shown)) {
      claims.put(identity, claim);
    }
  }

  private boolean isTaken(String identity, Location location, String shown) {
    Claim earlier = claims.get(identity);
    if (earlier != null) {
      problems.invalid(
          location, "%s also has '%s'".formatted(earlier, shown), "Give each its own.");
    }
    return earlier != null;
  }

  private boolean reportClash(Write earlier, Write later) {
    Claim other = new Claim(earlier.node(), earlier.sink().location());
    if (!earlier.identity().equals(later.identity())) {
      problems.invalid(
          later.sink().location(),
          "'%s' overlaps '%s', which %s writes".formatted(later.target(), earlier.target(), other),
          "Keep one table's folder out of the other's.");
      return true;
    }
    Optional<String> remedy = sharingRemedy(earlier.sink(), later.sink());
    remedy.ifPresent(
        text ->
            problems.invalid(
                later.sink().location(),
                "%s also writes '%s'".formatted(other, later.target()),
                text));
    return remedy.isPresent();
  }

  private static Optional<String> sharingRemedy(NodeSink first, NodeSink second) {
    if (first.flowInto().isPresent() && first.flowInto().equals(second.flowInto())) {
      // The flow that commits first clears the rejects for all.
      if (!quarantineOf(first).equals(quarantineOf(second))) {
        return Optional.of("Give all flows into a table the same quarantine.");
      }
      boolean mergeAlike = first.spec().merge().isPresent() == second.spec().merge().isPresent();
      return mergeAlike && !first.key().equals(second.key())
          ? Optional.empty()
          : Optional.of(
              "Let all flows into a table append, or all merge, each from a node of its own.");
    }
    Sharing one = first.spec().sharing();
    Sharing two = second.spec().sharing();
    if (one instanceof Sharing.ByColumn left && two instanceof Sharing.ByColumn right) {
      return left.writerId().equals(right.writerId())
          ? Optional.of("Give each sink its own shared.writer_id.")
          : Optional.empty();
    }
    if (one instanceof Sharing.ByPredicate left && two instanceof Sharing.ByPredicate right) {
      return left.writerId().equals(right.writerId()) || left.predicate().equals(right.predicate())
          ? Optional.of("Give each sink its own shared.where and shared.writer_id.")
          : Optional.empty();
    }
    return Optional.of(
        one instanceof Sharing.Unshared || two instanceof Sharing.Unshared
            ? "Set 'shared: true' on both sinks, so that each owns its rows, or use two tables."
            : "Share it in one way: by a writer column, or by shared.where.");
  }

  private static Optional<String> quarantineOf(NodeSink sink) {
    return sink.spec().quarantine().map(TargetSpec::path);
  }
}
