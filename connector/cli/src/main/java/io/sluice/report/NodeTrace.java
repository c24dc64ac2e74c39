package io.sluice.report;

import java.util.List;
import java.util.Optional;

/**
 * Why a node gave the rows that it did in one run: its query, what was edited, and what it read.
 *
 * @param query its sources and then its steps; empty if it did not start, or its run logged none
 * @param comparison empty for its first run, and for a query that could not be resolved
 * @param edits since it last wrote, each with what the run did about it
 */
public record NodeTrace(
    List<Part> query, Optional<Comparison> comparison, List<String> edits, List<NodeInput> inputs) {
  static final NodeTrace NONE = new NodeTrace(List.of(), Optional.empty(), List.of(), List.of());

  /** A source or a step. Its text may have several lines. */
  public record Part(String title, String text) {}

  /** Of what the query means, with the node's run before. */
  public record Comparison(String run, boolean hasChanged) {
    /** Such as "changed since run 1a2b3c4d". */
    public String text() {
      return (hasChanged ? "changed since run " : "the same as in run ") + RunRecord.shortened(run);
    }
  }

  public boolean isEmpty() {
    return equals(NONE);
  }

  /** For a column of a table. */
  public String verdict() {
    return comparison.map(known -> known.hasChanged() ? "changed" : "same").orElse("-");
  }
}
