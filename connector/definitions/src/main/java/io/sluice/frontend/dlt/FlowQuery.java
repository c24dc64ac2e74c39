package io.sluice.frontend.dlt;

import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import java.util.List;
import java.util.Optional;

/** What computes a flow's rows: SQL, or a Python function. */
sealed interface FlowQuery permits DltQuery, PythonQuery {
  /** A use of one of the pipeline's own datasets. */
  record Read(DltDataset dataset, boolean isStream, Location location) {}

  List<Yaml> sources();

  List<Read> reads();

  boolean isStream();

  /** And so no temporary view, and nothing through a call. */
  boolean readsOnlyTables();

  boolean hasWatermark();

  boolean aggregatesStream();

  /** The function's step, if the SQL is only to shape its result. */
  Optional<Yaml> firstStep();

  Yaml.Text sql();
}
