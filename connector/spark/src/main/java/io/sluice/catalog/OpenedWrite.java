package io.sluice.catalog;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.connector.catalog.SupportsWrite;

/** A table under the options of one batch write. Opening it reads its log and changes nothing. */
public interface OpenedWrite extends SupportsWrite {
  /** The rows to write, by name; none for a write that must not read its input. */
  Dataset<Row> input();

  /** As the options have settled it. */
  Statement.Replaces replaces();

  /** True while Spark plans a command that the write itself has issued. */
  boolean hasBegun();

  /** Carries the write out around Spark's command, which it runs only if it needs the input. */
  void runStatement(Runnable command);
}
