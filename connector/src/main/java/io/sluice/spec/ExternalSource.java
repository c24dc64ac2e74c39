package io.sluice.spec;

/** Rows that come from neither files, nor a Delta table, nor the pipeline itself. */
public non-sealed interface ExternalSource extends SourceSpec.Origin {
  /** For plans and the event log. It holds no credential. */
  String description();
}
