package io.sluice.pipeline;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** The user's code that gives a source's rows. */
public record CustomReader(String description, Code code) implements ExternalSource {
  /** A {@code CustomSource} with its arguments. */
  public interface Code {
    @Nullable Dataset<Row> read(SparkSession session, boolean isStream) throws Exception;
  }

  @Override
  public String toString() {
    return description;
  }
}
