package io.sluice.pipeline;

import io.sluice.error.Location;
import io.sluice.error.Refusals;
import io.sluice.spec.Format;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One input of a node. Its name is what SQL steps call it by. */
public record SourceSpec(
    Optional<String> name, Location location, Origin origin, boolean isStream, Shaping shaping) {

  /** Where the rows come from. */
  public sealed interface Origin
      permits NodeOutput, Table, Query, SparkFiles, FileSource, ExternalSource {}

  /**
   * The output of another node.
   *
   * @param options the reader's, under lower-case keys
   * @param isWholeSink all that the node has stored, also where a batch would take only this run's
   *     rows
   */
  public record NodeOutput(String node, Map<String, String> options, boolean isWholeSink)
      implements Origin {
    public boolean takesRowsOfRun() {
      return !isWholeSink && options.isEmpty();
    }

    /** Leaves out the options, which may hold credentials. */
    @Override
    public String toString() {
      return node;
    }
  }

  /**
   * A table, with all its writers' rows.
   *
   * @param options the reader's, under lower-case keys unless they are file system settings
   * @param name as the user gave it, if the pipeline does not write it; the session's catalogs may
   *     know it
   */
  public record Table(String path, Format format, Map<String, String> options, List<String> name)
      implements Origin {
    @Override
    public String toString() {
      return new Refusals(path).target();
    }
  }

  /** The result of SQL over tables and nodes. */
  public record Query(SqlStep sql) implements Origin {}

  /** Files that SQL names by their format and path, which Spark reads in its own way. */
  public record SparkFiles(String path, String format) implements Origin {}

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
