package io.sluice.frontend.dlt;

import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.pipeline.SnapshotSource;
import java.util.List;
import java.util.Optional;

/** What computes a flow's rows: SQL, or a Python function. */
sealed interface FlowQuery permits DltQuery, PythonQuery, FlowQuery.Snapshots {
  /** The rows of a snapshot function, as they are. */
  record Snapshots(SnapshotSource source, Yaml.Text sql) implements FlowQuery {
    @Override
    public List<Yaml> sources() {
      Location at = sql.location();
      return List.of(
          new MappingBuilder(at)
              .put("custom_reader", new Yaml.Code(source.description(), source, at))
              .build());
    }

    @Override
    public List<Read> reads() {
      return List.of();
    }

    @Override
    public boolean isStream() {
      return false;
    }

    @Override
    public boolean readsOnlyTables() {
      return false;
    }

    @Override
    public boolean hasWatermark() {
      return false;
    }

    @Override
    public boolean aggregatesStream() {
      return false;
    }

    @Override
    public Optional<Yaml> firstStep() {
      return Optional.empty();
    }
  }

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
