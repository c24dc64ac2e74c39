package io.sluice.provenance;

import io.sluice.options.StoredOptions;
import io.sluice.spec.Expectation;
import io.sluice.spec.MergeSpec;
import io.sluice.spec.Mode;
import io.sluice.spec.SinkSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * How one node fills one sink.
 *
 * @param text a hash of the definition as it is written, which spares a run the closer look; empty
 *     if code is part of it
 * @param outputMode a stream's; empty for a batch
 * @param rules a hash of each rule and stored option, by its name
 */
public record SinkFingerprint(
    Kind kind,
    String outputMode,
    String text,
    QueryFingerprint query,
    Merge merge,
    Map<String, String> rules) {
  /** What a write does with the rows of earlier ones. */
  public enum Kind {
    APPEND,
    MERGE,
    PARTIAL_OVERWRITE,
    OVERWRITE;

    public static Kind of(SinkSpec sink) {
      if (sink.overwritesInPart()) {
        return PARTIAL_OVERWRITE;
      }
      if (sink.replacesRows()) {
        return OVERWRITE;
      }
      return sink.merge().isPresent() ? MERGE : APPEND;
    }
  }

  /**
   * What the CDC state depends on. Columns are in lower case.
   *
   * @param sequence the name of each of its parts
   * @param scheme its SCD type, and whether it takes snapshots
   * @param options a hash of the others, which hold for new events
   */
  public record Merge(
      List<String> keys,
      List<String> sequenceColumns,
      List<String> sequence,
      String scheme,
      String options) {
    public static final Merge NONE = new Merge(List.of(), List.of(), List.of(), "", "");

    static Merge of(MergeSpec merge) {
      List<Object> options = new ArrayList<>();
      options.add(merge.deleteWhere().map(Digest::ofSql));
      options.add(merge.truncateWhere().map(Digest::ofSql));
      options.add(merge.ignoresNullUpdates());
      for (MergeSpec.Selection columns : List.of(merge.stored(), merge.tracked())) {
        options.add(List.of(columns.only(), sorted(columns.names())));
      }
      if (merge.ignoresSomeNullUpdates()) {
        options.add(List.of(merge.ignoredNulls().only(), sorted(merge.ignoredNulls().names())));
      }
      return new Merge(
          sorted(merge.keys()),
          merge.sequenceColumns().stream().map(name -> name.toLowerCase(Locale.ROOT)).toList(),
          merge.ordering() instanceof MergeSpec.BySequence sequence ? sequence.name() : List.of(),
          "SCD type %d of %s"
              .formatted(merge.keepsHistory() ? 2 : 1, merge.isSnapshot() ? "snapshots" : "events"),
          Digest.ofText(options.toString()));
    }

    private static List<String> sorted(List<String> names) {
      return names.stream().map(name -> name.toLowerCase(Locale.ROOT)).sorted().toList();
    }
  }

  public static SinkFingerprint of(SinkSpec sink, String text, QueryFingerprint query) {
    Map<String, String> rules = new TreeMap<>();
    StoredOptions.in(sink.target().properties())
        .forEach((key, value) -> rules.put(key.toLowerCase(Locale.ROOT), Digest.ofSql(value)));
    for (Expectation rule : sink.expectations()) {
      List<Object> parts = List.of(rule.action(), rule.tolerance(), Digest.ofSql(rule.sql()));
      rules.put(rule.name().toLowerCase(Locale.ROOT), Digest.ofText(parts.toString()));
    }
    return new SinkFingerprint(
        Kind.of(sink),
        sink.isStream() ? (sink.mode().isForStreamsOnly() ? sink.mode() : Mode.APPEND).label() : "",
        text,
        query,
        sink.merge().map(Merge::of).orElse(Merge.NONE),
        rules);
  }

  public boolean streams() {
    return !outputMode.isEmpty();
  }

  /** Whether they differ at most in how the definition is written. */
  public boolean meansTheSameAs(SinkFingerprint other) {
    return equals(
        new SinkFingerprint(
            other.kind, other.outputMode, text, other.query, other.merge, other.rules));
  }
}
