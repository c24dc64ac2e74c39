package io.sluice.provenance.resume;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** What is left of a batch's rows without those of an earlier run. */
public sealed interface Remainder {
  /** It would read what it read then. */
  record None() implements Remainder {}

  /** The rows that have come since. */
  record Part(Dataset<Row> rows) implements Remainder {}

  /** The new rows cannot be told from the earlier ones, for this reason. */
  record All(String reason) implements Remainder {}
}
