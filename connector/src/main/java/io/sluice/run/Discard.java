package io.sluice.run;

import io.sluice.api.CustomWriter;
import io.sluice.spec.NodeSink;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** The sink of a node that stores nothing, but has rules: a write is what counts them. */
public final class Discard implements CustomWriter {
  static boolean isAt(NodeSink sink) {
    return sink.spec()
        .customWriter()
        .filter(writer -> writer.className().equals(Discard.class.getName()))
        .isPresent();
  }

  @Override
  public void write(Dataset<Row> rows, Context context) {}
}
