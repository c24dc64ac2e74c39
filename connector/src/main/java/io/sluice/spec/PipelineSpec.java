package io.sluice.spec;

import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A checked pipeline, with every variable, path and table name resolved.
 *
 * @param nodes in the order of their declaration
 */
public record PipelineSpec(
    String name,
    Root root,
    List<NodeSpec> nodes,
    Graph graph,
    Map<String, Lineage> lineage,
    DatasetNames names,
    List<Notice> notices,
    Secrets secrets) {

  public PipelineSpec {
    nodes = List.copyOf(nodes);
    lineage = Map.copyOf(lineage);
    notices = List.copyOf(notices);
  }

  public NodeSpec node(String nodeName) {
    return nodes.stream().filter(node -> node.name().equals(nodeName)).findFirst().orElseThrow();
  }

  public Lineage lineageOf(String nodeName) {
    return Objects.requireNonNull(lineage.get(nodeName));
  }

  /** The folder that holds what a pipeline stores. The pipelines of a stack share one. */
  public record Root(java.nio.file.Path folder) {
    public java.nio.file.Path tables() {
      return folder.resolve("tables");
    }

    public java.nio.file.Path checkpoints() {
      return folder.resolve("checkpoints");
    }

    public java.nio.file.Path system() {
      return folder.resolve("system");
    }

    public java.nio.file.Path eventLog() {
      return system().resolve("event_log");
    }
  }
}
