package io.sluice.pipeline;

import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * The user's function that gives one snapshot after the other. It is its node's first source, and
 * the node's only sink merges snapshots.
 */
public record SnapshotSource(String description, Series series) implements ExternalSource {
  /** The function. */
  public interface Series {
    /** Takes the note of the table's last snapshot. Empty if there is no newer one. */
    Optional<Version> after(SparkSession session, Optional<String> note);
  }

  /**
   * One snapshot.
   *
   * @param text with the SQL type, its version
   * @param note the version in the function's own terms
   */
  public record Version(Dataset<Row> rows, String text, String type, String note) {}

  @Override
  public String toString() {
    return description;
  }
}
