package io.sluice.spec;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One input of a node. Its name is what SQL steps call it by. */
public record SourceSpec(
    Optional<String> name, Location location, Origin origin, boolean isStream, Shaping shaping) {

  /** Where the rows come from. */
  public sealed interface Origin permits NodeOutput, Table, FileSource, ExternalSource {}

  /** The output of another node. */
  public record NodeOutput(String node) implements Origin {}

  /** A Delta table. */
  public record Table(String path, Map<String, String> options) implements Origin {}

  /**
   * What is done to the rows as they are read, in this order.
   *
   * @param dropDuplicates the columns to compare; an empty list stands for all of them
   */
  public record Shaping(
      Optional<String> filter,
      List<Selection> selects,
      Map<String, String> renames,
      List<String> drops,
      Optional<List<String>> dropDuplicates) {

    /** Whether the rows pass as they are. */
    public boolean isEmpty() {
      return filter.isEmpty()
          && selects.isEmpty()
          && renames.isEmpty()
          && drops.isEmpty()
          && dropDuplicates.isEmpty();
    }
  }

  /** A SQL expression, and the name of its column. */
  public record Selection(String expression, Optional<String> alias) {}
}
