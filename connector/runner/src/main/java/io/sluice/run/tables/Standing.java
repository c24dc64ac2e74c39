package io.sluice.run.tables;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.provenance.Provenance;
import io.sluice.provenance.SinkFingerprint;
import io.sluice.provenance.TargetProvenance;
import io.sluice.run.source.Failures;
import io.sluice.spec.Format;
import io.sluice.write.custody.HeldTarget;
import io.sluice.write.destination.QuarantineSources;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.OptionalLong;
import org.apache.spark.sql.Row;

/** What has become of something that a pipeline wrote, and no longer writes. */
sealed interface Standing {
  /** It is missing; or, for a shared table's writer, has no rows. */
  record Gone() implements Standing {}

  /** It is no longer the pipeline's. */
  record Foreign() implements Standing {}

  /**
   * It is still the pipeline's.
   *
   * @param writerRows present for a shared table's writer
   * @param fingerprints how it was filled, as far as that is recorded
   */
  record Orphaned(OptionalLong writerRows, Collection<SinkFingerprint> fingerprints)
      implements Standing {}

  /** Nothing tells that it is not an orphan. */
  record Unreadable(PipelineException error) implements Standing {}

  static Standing of(Inventory inventory, Holding holding) {
    try {
      return switch (holding.role()) {
        case SINK -> ofSink(inventory, holding);
        case QUARANTINE -> ofQuarantine(inventory, holding);
        case VIEW ->
            inventory.viewOf(holding).exists() ? ofUnrecorded(inventory, holding) : new Gone();
      };
    } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
      return new Unreadable(
          Failures.explain(failure, ErrorCode.STORAGE_FAILED, "Remove the cause."));
    }
  }

  default boolean isOrphan() {
    return this instanceof Orphaned || this instanceof Unreadable;
  }

  private static Standing ofSink(Inventory inventory, Holding sink) {
    HeldTarget target = inventory.targetOf(sink);
    TargetProvenance.Found found = target.provenance(sink.sharedAs()).find().orElse(null);
    if (found == null) {
      return new Gone();
    }
    boolean isShared = sink.sharedAs().isPresent();
    // A Delta table's log names its writer. Without that, someone else has made it anew.
    boolean tellsOwner = found.record().isPresent() || (target.isTable() && !isShared);
    if (tellsOwner
        && (found.owner().isEmpty() || inventory.owners().otherOwnerOf(found).isPresent())) {
      return new Foreign();
    }
    Collection<SinkFingerprint> fingerprints =
        found.record().orElse(Provenance.UNOWNED).nodes().values();
    if (isShared) {
      Row writer = target.writersWithRows().get(sink.writer());
      if (writer == null) {
        return new Gone();
      }
      return !tellsOwner && isHeldByNeighbour(inventory, sink)
          ? new Foreign()
          : new Orphaned(OptionalLong.of(writer.getLong(1)), fingerprints);
    }
    if (tellsOwner) {
      return new Orphaned(OptionalLong.empty(), fingerprints);
    }
    return inventory.state().hasRun(sink.key()) ? ofUnrecorded(inventory, sink) : new Foreign();
  }

  /** It is the pipeline's if all that have fed it are. */
  private static Standing ofQuarantine(Inventory inventory, Holding quarantine) {
    HeldTarget target = inventory.targetOf(quarantine);
    if (!target.exists()) {
      return new Gone();
    }
    List<QuarantineSources.Source> strangers = new ArrayList<>(target.sources());
    boolean isFed = !strangers.isEmpty();
    for (Holding fed : inventory.at(inventory.held(), quarantine.path())) {
      if (fed.role() != Holding.Role.QUARANTINE) {
        continue;
      }
      if (fed.feeder().isEmpty()) {
        strangers.removeIf(
            source ->
                !source.target().startsWith("../")
                    && !source.equals(QuarantineSources.DIRECT_WRITES));
      } else if (!hasForeignFeeder(inventory, fed)) {
        String name = target.nameOf(inventory.targetAt(fed.feeder(), Format.DELTA));
        strangers.remove(new QuarantineSources.Source(name, fed.writer()));
      }
    }
    if (!isFed || !strangers.isEmpty()) {
      return new Foreign();
    }
    return quarantine.feeder().isEmpty()
        ? ofUnrecorded(inventory, quarantine)
        : new Orphaned(OptionalLong.empty(), List.of());
  }

  private static boolean hasForeignFeeder(Inventory inventory, Holding quarantine) {
    return inventory.at(inventory.held(), quarantine.feeder()).stream()
        .filter(sink -> sink.isSink() && sink.writer().equals(quarantine.writer()))
        .anyMatch(sink -> !inventory.isWritten(sink) && ofSink(inventory, sink) instanceof Foreign);
  }

  /** What has no record of its owner is left to another pipeline that has written it too. */
  private static Standing ofUnrecorded(Inventory inventory, Holding holding) {
    return isHeldByNeighbour(inventory, holding)
        ? new Foreign()
        : new Orphaned(OptionalLong.empty(), List.of());
  }

  private static boolean isHeldByNeighbour(Inventory inventory, Holding holding) {
    return inventory.neighbours().stream()
        .flatMap(other -> inventory.at(inventory.heldBy(other), holding.path()).stream())
        .anyMatch(other -> other.writer().equals(holding.writer()));
  }
}
