package io.sluice.write.destination;

import io.sluice.schema.TargetInput;
import io.sluice.spec.Format;
import io.sluice.spec.SinkKind;
import io.sluice.spec.TargetSpec;
import io.sluice.storage.CommittedBy;
import io.sluice.storage.TargetLocation;
import io.sluice.storage.TargetVersion;
import io.sluice.write.ownership.OverwriteScope;
import io.sluice.write.ownership.Owner;
import java.util.Optional;
import java.util.function.Supplier;

/** One sink of a write, as it was when the write began. Opening it changes nothing. */
public sealed interface Destination
    permits TableDestination, FolderDestination, OutsideDestination {
  static Destination open(SinkRequest request, Supplier<TargetSpec> staging) {
    SinkKind kind = request.spec().kind();
    if (kind instanceof SinkKind.Topic topic) {
      return new KafkaDestination(request, topic.kafka(), staging);
    }
    return kind instanceof SinkKind.Custom
        ? new WriterDestination(request, staging)
        : stored(request);
  }

  /** The table or folder at the sink's path, whoever fills it. */
  static Destination stored(SinkRequest request) {
    return request.spec().target().format() == Format.DELTA
        ? TableDestination.open(request)
        : FolderDestination.open(request);
  }

  SinkRequest request();

  /** Empty for a topic, and for a custom writer that has no path. */
  Optional<TargetLocation> place();

  /** How checkpoints and quarantines know a sink that has no place. */
  default String name() {
    return request().refusals().target();
  }

  Owner owner();

  /** What the target had recorded. */
  TargetVersion state();

  /** Refuses a mode that does not take an existing target. True if it leaves one alone. */
  boolean isIgnored();

  /** The scope that the options and the target's layout make of the one that was asked for. */
  OverwriteScope narrow(OverwriteScope scope);

  /** Checks the schema, and prepares the tasks' work. Changes nothing. */
  Delivery plan(TargetInput input, OverwriteScope scope);

  /** Refuses what {@link #reset} would. */
  void checkReset();

  /**
   * Clears the sink's rows and markers. Unless that is already committed, the given step runs just
   * before.
   */
  CommittedBy reset(Runnable before);

  /** An earlier try committed, but may have died before it was through. */
  default void finishEarlierCommit() {}

  default boolean isAlreadyCommitted() {
    return request().markers(owner()).isAlreadyCommitted(state());
  }
}
