package io.sluice.spec;

import java.nio.file.Path;
import java.util.List;

/**
 * A checked pipeline, with every variable, path and table name resolved.
 *
 * @param nodes in the order of their declaration
 */
public record PipelineSpec(String name, Root root, List<NodeSpec> nodes, Graph graph) {
  public PipelineSpec {
    nodes = List.copyOf(nodes);
  }

  public NodeSpec node(String nodeName) {
    return nodes.stream().filter(node -> node.name().equals(nodeName)).findFirst().orElseThrow();
  }

  /** The folder that holds what a pipeline stores. */
  public record Root(Path folder) {
    public Path tables() {
      return folder.resolve("tables");
    }

    public Path system() {
      return folder.resolve("system");
    }
  }
}
