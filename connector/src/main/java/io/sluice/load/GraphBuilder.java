package io.sluice.load;

import io.sluice.spec.FileSource;
import io.sluice.spec.Graph;
import io.sluice.spec.Mode;
import io.sluice.spec.NodeSink;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.Refresh;
import io.sluice.spec.SourceSpec;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Finds what each node depends on: the nodes it names, and the writers of what it reads. */
final class GraphBuilder {
  private final Map<String, NodeSpec> byName = new LinkedHashMap<>();
  private final Map<String, List<NodeParser.Reference>> reads = new LinkedHashMap<>();
  private final WrittenTables tables;
  private final Problems problems;

  GraphBuilder(WrittenTables tables, Problems problems) {
    this.tables = tables;
    this.problems = problems;
  }

  Graph build(List<NodeParser.Parsed> nodes) {
    // SQL sees nodes as views, whose names ignore case.
    Map<String, NodeSpec> seen = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (NodeParser.Parsed parsed : nodes) {
      NodeSpec node = parsed.spec();
      byName.putIfAbsent(node.name(), node);
      reads.putIfAbsent(
          node.name(),
          parsed.references().stream().filter(NodeParser.Reference::readsRows).toList());
      NodeSpec first = seen.putIfAbsent(node.name(), node);
      if (first != null) {
        problems.invalid(
            node.location(),
            "line %d already has a node named '%s'"
                .formatted(first.location().line(), first.name()),
            "Give each node its own name.");
      }
    }
    Map<String, Set<String>> dependencies = new LinkedHashMap<>();
    nodes.forEach(node -> dependencies.putIfAbsent(node.spec().name(), dependenciesOf(node)));
    byName.values().forEach(this::refuseRepeatedAppends);
    Graph graph = new Graph(dependencies);
    for (List<String> cycle : graph.cycles()) {
      problems.invalid(
          Objects.requireNonNull(byName.get(cycle.get(0))).location(),
          "nodes form a cycle: " + String.join(" -> ", cycle),
          "Each needs the next; remove one of these dependencies.");
    }
    return graph;
  }

  /** A node's rows include its earlier appends, which another append would store once more. */
  private void refuseRepeatedAppends(NodeSpec node) {
    if (node.sinks().stream().noneMatch(sink -> accumulates(sink, Mode.APPEND))) {
      return;
    }
    for (NodeParser.Reference read : reads.getOrDefault(node.name(), List.of())) {
      appenderAtOrAbove(read.node(), new HashSet<>(Set.of(node.name())))
          .ifPresent(
              appender ->
                  problems.invalid(
                      read.location(),
                      "node '%s' would append again all that node '%s' stored on earlier runs"
                          .formatted(node.name(), appender),
                      "Give '%s' 'mode: overwrite', or read the table by table_name or path if you mean all its rows."
                          .formatted(node.name())));
    }
  }

  private Optional<String> appenderAtOrAbove(String name, Set<String> visited) {
    NodeSpec node = byName.get(name);
    if (node == null || !visited.add(name)) {
      return Optional.empty();
    }
    if (node.primarySink()
        .filter(sink -> accumulates(sink, Mode.APPEND) || accumulates(sink, Mode.MERGE))
        .isPresent()) {
      return Optional.of(name);
    }
    return reads.getOrDefault(name, List.of()).stream()
        .flatMap(read -> appenderAtOrAbove(read.node(), visited).stream())
        .findFirst();
  }

  private static boolean accumulates(NodeSink sink, Mode mode) {
    return sink.spec().mode() == mode && sink.spec().refresh() != Refresh.FULL;
  }

  private Set<String> dependenciesOf(NodeParser.Parsed node) {
    Set<String> needed = new LinkedHashSet<>();
    for (SourceSpec source : node.spec().sources()) {
      if (source.origin() instanceof SourceSpec.Table table) {
        needed.addAll(tables.writersOf(table.path()));
      } else if (source.origin() instanceof FileSource files) {
        needed.addAll(tables.writersOf(GlobReach.unescaped(files.path())));
        tables.refuseDataFiles(files, source.location());
      }
    }
    // A node may read what it wrote on an earlier run.
    needed.remove(node.spec().name());
    for (NodeParser.Reference reference : node.references()) {
      NodeSpec other = byName.get(reference.node());
      if (other == null) {
        problems.invalid(
            reference.location(),
            "there is no node named '%s'".formatted(reference.node()),
            Problems.didYouMean(reference.node(), byName.keySet()).strip());
        continue;
      }
      needed.add(other.name());
      if (reference.readsRows() && !other.sinks().isEmpty() && other.primarySink().isEmpty()) {
        problems.unsupported(
            reference.location(),
            "reading node '%s', which stores only its rejected rows".formatted(other.name()),
            "Give it a sink for its good rows.");
      }
    }
    return needed;
  }
}
