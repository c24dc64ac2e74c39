package io.sluice.spec;

/** What takes a sink's rows. */
public sealed interface SinkKind {
  /** Of a sink whose files Sluice writes. */
  static SinkKind storing(TargetSpec target) {
    return target.format() == Format.DELTA ? new Table() : new Folder();
  }

  /** Whether Kafka or a custom writer stores the rows, so that Sluice cannot skip a repeat. */
  default boolean isExternal() {
    return this instanceof Topic || this instanceof Custom;
  }

  /** A Delta table. */
  record Table() implements SinkKind {}

  /** A folder of plain files. */
  record Folder() implements SinkKind {}

  /** Kafka. The sink's target only has the topic's address. */
  record Topic(KafkaSinkSpec kafka) implements SinkKind {}

  /** The user's class, which may fill a table or folder at the sink's path. */
  record Custom(CustomWriterSpec writer) implements SinkKind {}
}
