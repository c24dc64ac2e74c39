package io.sluice.pipeline;

import io.sluice.error.Location;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A test of one node: the rows of its inputs, and what it must make of them.
 *
 * @param sink the one whose rows are compared; empty if the node has none
 * @param runs how often the node runs, each time on what the inputs give for that run
 */
public record Fixture(
    String name,
    Location location,
    String node,
    Optional<NodeSink> sink,
    int runs,
    List<Input> inputs,
    Expected expected) {

  /**
   * What stands in for one input.
   *
   * @param reads what the node would read; a source's is the very object that the source holds
   * @param isStream each run adds to its rows; otherwise a run replaces them
   * @param schema the one that the fixture declares
   * @param inferred the one that its values imply, if it has any
   * @param rows by run, from 0
   * @param files by run, in place of rows: what the source's own reader is to read
   */
  public record Input(
      String name,
      Location location,
      List<SourceSpec.Origin> reads,
      boolean isStream,
      Optional<Text> schema,
      Optional<String> inferred,
      Map<Integer, Rows> rows,
      Map<Integer, List<Path>> files) {}

  /** The columns are all that any row names, or a CSV's header. */
  public record Rows(Location location, List<String> columns, List<InlineData.Struct> values) {}

  /** A text, and where it stands. */
  public record Text(String value, Location location) {}

  /** A number of rows, and where it stands. */
  public record Count(long rows, Location location) {}

  /**
   * What is checked. Nothing stands beside an error.
   *
   * @param violations for some rules, how many rows break each
   * @param error a part of the message with which the node fails
   */
  public record Expected(
      Optional<Rows> rows,
      Optional<Rows> quarantined,
      Optional<Text> schema,
      Optional<Count> dropped,
      Map<String, Count> violations,
      Optional<Text> error) {}

  /** Equal for two reads of one node, table or path, whatever their options. */
  public static Optional<String> identity(SourceSpec.Origin origin) {
    if (origin instanceof SourceSpec.NodeOutput output) {
      return Optional.of("node " + output.node());
    }
    if (origin instanceof SourceSpec.Table table) {
      return Optional.of("table " + table.path());
    }
    return origin instanceof SourceSpec.SparkFiles files
        ? Optional.of("files " + files.path())
        : Optional.empty();
  }
}
