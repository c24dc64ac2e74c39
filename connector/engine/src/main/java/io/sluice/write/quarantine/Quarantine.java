package io.sluice.write.quarantine;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.schema.TargetInput;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import io.sluice.storage.CommittedBy;
import io.sluice.storage.TargetLocation;
import io.sluice.write.destination.Destination;
import io.sluice.write.destination.Rejects;
import io.sluice.write.ownership.OverwriteScope;
import java.net.URI;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Where a sink's rejects go. It knows which sinks feed it, and is cleared by no other. */
public sealed interface Quarantine permits TableQuarantine, FolderQuarantine {
  static Optional<Quarantine> of(Destination sink) {
    TargetSpec spec = sink.request().spec().quarantine().orElse(null);
    if (spec == null) {
      return Optional.empty();
    }
    return Optional.of(
        spec.format() == Format.DELTA
            ? new TableQuarantine(sink, spec)
            : new FolderQuarantine(sink, spec));
  }

  TargetLocation place();

  /** An overwrite replaces earlier rejects: all of the sink's, or those of its part. */
  Rejects plan(
      TargetInput rejected,
      long rejectedAt,
      OverwriteScope sinkScope,
      Optional<PartialOverwrite> partial);

  /** For a partial overwrite that has no quarantine rule: removes the part's earlier rejects. */
  CommittedBy clear(PartialOverwrite partial);

  /** Empty unless this sink has fed it. */
  Optional<KeptRejects.Store> store();

  /** Refuses what {@link #clear} or {@link #drop} would. */
  void checkClear(boolean drops);

  /** Removes this sink's rejects, if it has any, and forgets their markers. */
  CommittedBy clear();

  /** Deletes the quarantine, if this sink fed it. */
  CommittedBy drop();

  /** How the quarantine knows a sink: relative to itself, so that the two can move together. */
  static String nameOf(Destination sink, TargetLocation quarantine) {
    return sink.place().map(target -> nameOf(target, quarantine)).orElseGet(sink::name);
  }

  static String nameOf(TargetLocation target, TargetLocation quarantine) {
    if (target.contains(quarantine.root()) || quarantine.contains(target.root())) {
      throw target.refusal(
          ErrorCode.QUARANTINE_CONFLICT,
          "its quarantine '%s' is the table itself, or one is inside the other"
              .formatted(quarantine.refusals().target()),
          "Set quarantine.path to a folder of its own.");
    }
    return relative(quarantine.root().toUri(), target.root().toUri());
  }

  private static String relative(URI from, URI to) {
    if (!from.getScheme().equals(to.getScheme())
        || !Objects.equals(from.getAuthority(), to.getAuthority())) {
      return new Refusals(
              to.getScheme() + "://" + Objects.toString(to.getAuthority(), "") + to.getPath())
          .target();
    }
    List<String> start = List.of(from.getPath().split("/", -1));
    List<String> end = List.of(to.getPath().split("/", -1));
    int common = 0;
    while (common < start.size()
        && common < end.size()
        && start.get(common).equals(end.get(common))) {
      common++;
    }
    return "../".repeat(start.size() - common) + String.join("/", end.subList(common, end.size()));
  }
}
