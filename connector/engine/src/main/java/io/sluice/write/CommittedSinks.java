package io.sluice.write;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.storage.CommittedBy;
import io.sluice.write.destination.Destination;
import io.sluice.write.destination.SinkRequest;
import io.sluice.write.quarantine.Quarantine;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.hadoop.fs.FSError;

/** The commits of one write so far, so that a failure can name them. */
final class CommittedSinks {
  private final Set<String> done = new LinkedHashSet<>();

  CommittedBy ofQuarantine(Quarantine quarantine, CommittedBy committer) {
    if (committer != CommittedBy.NONE) {
      done.add(noteOf(quarantine));
    }
    return committer;
  }

  boolean hasCommitted(Quarantine quarantine) {
    return done.contains(noteOf(quarantine));
  }

  void takenBack(Quarantine quarantine) {
    done.remove(noteOf(quarantine));
  }

  private static String noteOf(Quarantine quarantine) {
    return "The quarantine '%s' had already committed."
        .formatted(quarantine.place().refusals().target());
  }

  void ofSink(Destination sink) {
    done.add("The sink '%s' had already committed.".formatted(sink.request().refusals().target()));
  }

  /** Runs one sink's step. */
  <T> T during(Destination sink, Supplier<T> step) {
    try {
      return step.get();
    } catch (Exception | FSError failure) { // Scala does not declare SparkException.
      SinkRequest request = sink.request();
      if (done.isEmpty()) {
        throw request.refusals().explain(failure);
      }
      String remedy = "Remove the cause and write again.";
      PipelineException own =
          PipelineException.find(failure)
              .orElseGet(
                  () -> request.refusal(ErrorCode.COMMIT_FAILED, Refusals.reason(failure), remedy));
      throw new PipelineException(
          own.code(),
          own.problem() + " " + String.join(" ", done),
          own.remedy()
              + " An append that is repeated without its stream's checkpoint, or its txnAppId and"
              + " txnVersion, adds those rows again.",
          failure);
    }
  }
}
