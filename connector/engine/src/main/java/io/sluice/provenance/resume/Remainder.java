package io.sluice.provenance.resume;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** What is left of a batch's rows without those of an earlier run. */
public sealed interface Remainder {
  /** It would read what it read then. */
  record None() implements Remainder {}

  /** The rows that have come since. */
  record Part(Dataset<Row> rows) implements Remainder {}

  /** All are new: they come from other input, or are a later snapshot. */
  record All() implements Remainder {}

  /** For this reason, only the {@link RowHashes} of the earlier rows can tell. */
  record Unknown(String reason) implements Remainder {}
}
