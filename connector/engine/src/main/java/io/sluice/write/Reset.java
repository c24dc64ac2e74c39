package io.sluice.write;

import io.sluice.storage.CommittedBy;
import io.sluice.write.destination.Destination;
import io.sluice.write.quarantine.Quarantine;
import java.util.ArrayList;
import java.util.List;

/** {@code refresh=reset}: clears the rows, rejects and markers of a write's sinks, or of none. */
final class Reset {
  private Reset() {}

  static CommittedBy run(List<Destination> sinks) {
    for (Destination sink : sinks) {
      sink.checkReset();
      Quarantine.of(sink).ifPresent(quarantine -> quarantine.checkClear(drops(sink)));
    }
    CommittedSinks commits = new CommittedSinks();
    List<CommittedBy> committers = new ArrayList<>();
    for (Destination sink : sinks) {
      Runnable quarantineFirst =
          () ->
              Quarantine.of(sink)
                  .ifPresent(
                      quarantine ->
                          commits.ofQuarantine(
                              quarantine, drops(sink) ? quarantine.drop() : quarantine.clear()));
      committers.add(commits.during(sink, () -> sink.reset(quarantineFirst)));
      commits.ofSink(sink);
    }
    return CommittedBy.first(committers);
  }

  private static boolean drops(Destination sink) {
    return sink.request().drops(sink.owner());
  }
}
