package io.sluice.write.destination;

import com.fasterxml.jackson.core.type.TypeReference;
import io.sluice.error.Refusals;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.stored.Json;
import io.sluice.write.ownership.JsonProperty;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The property in which a quarantine table lists the sinks that feed it, so that a reset never
 * clears a table that only happens to have the name, nor another sink's rejects.
 */
public final class QuarantineSources {
  private static final String SOURCES = "sluice.quarantine.sources";
  public static final Source DIRECT_WRITES = new Source("(writes with is_quarantine)", "");

  /** One sink that feeds it. */
  public record Source(String target, String writer) {}

  private QuarantineSources() {}

  public static List<Source> of(DeltaSnapshot snapshot, Refusals refusals) {
    return JsonProperty.read(
            snapshot.definition(), SOURCES, new TypeReference<List<Source>>() {}, refusals)
        .orElse(List.of());
  }

  public static Map<String, String> listing(List<Source> known, Source newcomer) {
    return Map.of(
        SOURCES,
        Json.write(Stream.concat(known.stream(), Stream.of(newcomer)).distinct().toList()));
  }

  /**
   * For an {@code is_quarantine} write: if other sinks feed the table, it must not be cleared by
   * them.
   */
  static Map<String, String> registerDirectWrite(DeltaSnapshot snapshot, Refusals refusals) {
    List<Source> sources = of(snapshot, refusals);
    return sources.isEmpty() ? Map.of() : listing(sources, DIRECT_WRITES);
  }

  /** The properties that list a sink under another name; none if it is not listed. */
  public static Map<String, String> renaming(
      DeltaSnapshot snapshot, Refusals refusals, String from, String to) {
    List<Source> before = of(snapshot, refusals);
    List<Source> after =
        before.stream()
            .map(source -> source.target().equals(from) ? new Source(to, source.writer()) : source)
            .distinct()
            .toList();
    return after.equals(before) ? Map.of() : Map.of(SOURCES, Json.write(after));
  }

  /** The same for a sink with {@code is_quarantine}. */
  public static Optional<String> rivalOfDirectWrite(DeltaSnapshot snapshot, Refusals refusals) {
    return of(snapshot, refusals).stream()
        .filter(other -> !other.equals(DIRECT_WRITES))
        .map(Source::target)
        .findFirst();
  }
}
