package io.sluice.run;

import com.hubspot.jinjava.interpret.Context;
import io.sluice.api.CustomWriter;
import java.util.Objects;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** In a fixture, takes the rows that Kafka or a custom writer would get, or that no sink takes. */
public final class Capture implements CustomWriter {
  static final String FOLDER = "folder";

  @Override
  public void write(Dataset<Row> rows, Context context) {
    rows.write()
        .mode(context.replacesEverything() ? "overwrite" : "append")
        .parquet(Objects.requireNonNull(context.arguments().get(FOLDER)));
  }
}
