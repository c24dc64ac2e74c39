package io.sluice.table;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.spec.ViewSpec;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A session's virtual views. */
public final class Views {
  private Views() {}

  /** Refuses a view that cannot be defined, and otherwise gives the step that defines it. */
  public static Runnable prepare(ViewSpec view, Dataset<Row> frame) {
    throw new PipelineException(
        ErrorCode.UNSUPPORTED, "This version has no views.", "Write a table.");
  }
}
