package io.sluice.run;

import java.util.List;
import java.util.NoSuchElementException;

/**
 * How a run or reset ended.
 *
 * @param updateId the run's {@code origin.update_id} in the event log
 * @param nodes those that were selected, each after those that it needs
 */
public record RunResult(String updateId, List<NodeOutcome> nodes) {
  public RunResult {
    nodes = List.copyOf(nodes);
  }

  /** Whether every node is done or waits for its first rows. */
  public boolean succeeded() {
    return nodes.stream()
        .allMatch(node -> node instanceof NodeOutcome.Done || node instanceof NodeOutcome.Waiting);
  }

  /**
   * One node's outcome.
   *
   * @throws NoSuchElementException if the node was no part of the run
   */
  public NodeOutcome node(String name) {
    return nodes.stream()
        .filter(node -> node.node().equals(name))
        .findFirst()
        .orElseThrow(() -> new NoSuchElementException("The run had no node " + name));
  }
}
