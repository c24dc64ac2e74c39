package io.sluice.definition.node;

import io.sluice.definition.yaml.Problems;
import io.sluice.pipeline.FileSource;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.SourceSpec;
import io.sluice.spec.FileOptions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** With cleanSource, one stream removes files that another reader of them may not have had. */
final class CleanedFolders {
  private final Map<String, NodeSpec> nodes;
  private final Map<String, List<NodeReads.Read>> reads;
  private final Map<String, Integer> queries = new HashMap<>();

  /** The nodes must form no cycle. */
  CleanedFolders(Map<String, NodeSpec> nodes, Map<String, List<NodeReads.Read>> reads) {
    this.nodes = nodes;
    this.reads = reads;
  }

  void check(Problems problems) {
    for (NodeSpec node : nodes.values()) {
      for (NodeReads.Read read : readsOf(node)) {
        if (read.origin() instanceof FileSource files
            && new FileOptions(files.format(), files.options()).cleans()
            && queriesReading(
                    origin -> origin instanceof FileSource other && takesSame(files, other))
                > 1) {
          problems.invalid(
              read.location(),
              "cleanSource would remove files that another query of the pipeline also reads",
              "Stream them into one table, and let the other nodes and sinks read that.");
        }
      }
    }
  }

  private static boolean takesSame(FileSource one, FileSource other) {
    String filter = one.options().get("pathglobfilter");
    String otherFilter = other.options().get("pathglobfilter");
    return one.path().equals(other.path())
        && (filter == null || otherFilter == null || filter.equals(otherFilter));
  }

  /** Counts no further than two. */
  private int queriesReading(Predicate<SourceSpec.Origin> wanted) {
    int count = 0;
    for (NodeSpec node : nodes.values()) {
      if (readsOf(node).stream().map(NodeReads.Read::origin).anyMatch(wanted)) {
        count += queriesComputing(node);
      }
    }
    return Math.min(count, 2);
  }

  /** A node that stores nothing is computed again by each reader. */
  private int queriesComputing(NodeSpec node) {
    Integer count = queries.get(node.name());
    if (count == null) {
      count = node.writes().size();
      if (node.primarySink().isEmpty()) {
        count +=
            queriesReading(
                origin ->
                    origin instanceof SourceSpec.NodeOutput output
                        && output.node().equals(node.name()));
      }
      queries.put(node.name(), count);
    }
    return count;
  }

  private List<NodeReads.Read> readsOf(NodeSpec node) {
    return reads.getOrDefault(node.name(), List.of());
  }
}
