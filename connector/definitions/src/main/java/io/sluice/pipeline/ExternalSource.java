package io.sluice.pipeline;

import io.sluice.options.Connector;
import java.util.Optional;

/** Rows that come from neither files, nor a Delta table, nor the pipeline itself. */
public sealed interface ExternalSource extends SourceSpec.Origin
    permits InlineData, CustomReader, JdbcSource, KafkaSource, NamedSource, SnapshotSource {
  /** For plans and the event log. It holds no credential. */
  String description();

  /** The optional library that reading it takes. */
  default Optional<Connector> connector() {
    return Optional.empty();
  }
}
