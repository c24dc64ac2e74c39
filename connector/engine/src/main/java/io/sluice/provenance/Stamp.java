package io.sluice.provenance;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.sluice.error.ErrorCode;
import io.sluice.spec.ProvenanceOptions;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.WriteSpec;
import io.sluice.stored.Json;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/**
 * What one write adds to its sink's provenance. The runner gives it as an option, because it knows
 * more than the frame tells; for any other named write it is taken from the frame.
 *
 * @param fingerprint null for a write that is not the node's query, such as a replay
 * @param fellows the other nodes that still fill the sink; null if they are not known
 * @param file as in {@link Provenance}
 */
public record Stamp(
    @Nullable SinkFingerprint fingerprint, @Nullable List<String> fellows, String file) {
  /** Leaves the record as it is. */
  public static final Stamp NONE = new Stamp(null, null, "");

  /** The write, with a stamp for each sink that names its pipeline and node, and has none. */
  public static WriteSpec apply(WriteSpec write, Dataset<Row> frame) {
    if (write.sinks().stream().noneMatch(Stamp::needsOne)) {
      return write;
    }
    QueryFingerprint query = QueryFingerprint.of(frame);
    return write.withSinks(
        sink ->
            needsOne(sink)
                ? sink.stamped(new Stamp(SinkFingerprint.of(sink, "", query), null, "").toString())
                : sink);
  }

  public static Stamp of(SinkSpec sink) {
    try {
      return sink.stamp().isEmpty() || sink.isHandover()
          ? NONE
          : Json.read(sink.stamp().get(), Stamp.class);
    } catch (JsonProcessingException foreign) {
      throw sink.target()
          .refusal(
              ErrorCode.OPTION_INVALID,
              "option '%s' is the runner's own".formatted(ProvenanceOptions.STAMP.key()),
              "Remove it.",
              foreign);
    }
  }

  public Optional<SinkFingerprint> given() {
    return Optional.ofNullable(fingerprint);
  }

  /** The record after a write of this sink. */
  public Provenance on(Provenance before, SinkSpec sink) {
    if (fingerprint == null) {
      return before;
    }
    return (fellows == null ? before : before.keepingOnly(fellows))
        .ownedBy(sink.pipelineName().orElseThrow())
        .definedIn(file)
        .setting(sink.target().properties().keySet())
        .with(sink.nodeName().orElseThrow(), fingerprint);
  }

  /** As the option's value. */
  @Override
  public String toString() {
    return Json.write(this);
  }

  private static boolean needsOne(SinkSpec sink) {
    return sink.isOwned() && sink.stamp().isEmpty();
  }
}
