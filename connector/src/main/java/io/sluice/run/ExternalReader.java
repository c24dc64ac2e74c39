package io.sluice.run;

import io.sluice.spec.ExternalSource;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Reads the sources that lie outside the pipeline and its file systems. */
final class ExternalReader {
  private ExternalReader() {}

  static Dataset<Row> read(ExternalSource source, SourceContext context) {
    throw new IllegalArgumentException(source.description());
  }
}
