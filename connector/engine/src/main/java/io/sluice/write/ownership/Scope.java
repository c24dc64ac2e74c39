package io.sluice.write.ownership;

import org.apache.spark.sql.Column;

/** Which of its owner's rows a write replaces. */
public sealed interface Scope {
  /** None. */
  record Append() implements Scope {}

  /** All of them. */
  record Everything() implements Scope {}

  /** Those for which a condition is TRUE. The text is for history and errors. */
  record Matching(Column condition, String text) implements Scope {}

  /** Those in the partitions that the write fills. */
  record Partitions() implements Scope {}
}
