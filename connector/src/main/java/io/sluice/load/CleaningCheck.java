package io.sluice.load;

import io.sluice.spec.Graph;
import java.util.HashSet;
import io.sluice.spec.NodeSpec;
import java.util.Deque;
import io.sluice.spec.FileSource;
import java.util.ArrayDeque;
import java.util.Collection;
import io.sluice.spec.SourceSpec;
import java.util.Set;
import io.sluice.spec.FileOptions;
/** Refuses {@code cleanSource} where one stream would remove files before another has read them. */
record CleaningCheck(Collection<NodeSpec> nodes, Graph graph, Problems problems) {
  void check() {
    for (NodeSpec node : nodes) {
      for (SourceSpec source : node.sources()) {
        if (source.origin() instanceof FileSource files
            && new FileOptions(files.format(), files.options()).cleans()
            && readsOf(files) > 1) {
          problems.invalid(
              source.location(),
              "the pipeline reads these files more than once, and cleanSource would remove them after the first time",
              "Stream them into one table, and let the other nodes and sinks read that.");
        }
      }
    }
  }

  private long readsOf(FileSource cleaned) {
    return nodes.stream()
        .mapToLong(
            node ->
                node.sources().stream()
                    .filter(source -> source.origin() instanceof FileSource other && overlap(cleaned, other))
                    .mapToLong(source -> writesComputing(node))
                    .sum())
        .sum();
  }

  private static boolean overlap(FileSource one, FileSource other) {
    String filter = one.options().get("pathglobfilter");
    String otherFilter = other.options().get("pathglobfilter");
    return one.path().equals(other.path())
        && (filter == null || otherFilter == null || filter.equals(otherFilter));
  }

  /** A node that stores nothing is computed again by each write below it. */
  private long writesComputing(NodeSpec source) {
    Set<NodeSpec> computing = new HashSet<>(Set.of(source));
    Deque<NodeSpec> open = new ArrayDeque<>(computing);
    while (!open.isEmpty()) {
      NodeSpec above = open.pop();
      if (above.primarySink().isEmpty()) {
        nodes.stream()
            .filter(node -> graph.upstreamOf(node.name()).contains(above.name()))
            .filter(computing::add)
            .forEach(open::push);
      }
    }
    return computing.stream().mapToLong(node -> node.writes().size()).sum();
  }
}
