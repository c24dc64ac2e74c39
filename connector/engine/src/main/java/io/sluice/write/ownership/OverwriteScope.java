package io.sluice.write.ownership;

import org.apache.spark.sql.Column;

/** Which of its owner's rows a write replaces. */
public sealed interface OverwriteScope {
  /** None. */
  record Append() implements OverwriteScope {}

  /** All of them. */
  record Everything() implements OverwriteScope {}

  /** Those for which a condition is TRUE. The text is for history and errors. */
  record Matching(Column condition, String text) implements OverwriteScope {}

  /** Those in the partitions that the write fills. */
  record Partitions() implements OverwriteScope {}
}
