package io.sluice.report;

import io.sluice.api.RescueResult;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Numbers and times as people read them, the same in every locale and zone. */
public final class Figures {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT).withZone(ZoneOffset.UTC);

  private Figures() {}

  public static String count(long count) {
    return String.format(Locale.ROOT, "%,d", count);
  }

  /** In, written, quarantined and dropped; a dash each where nothing was counted. */
  public static List<String> counts(Optional<NodeRecord.Rows> rows) {
    return rows.map(
            own ->
                Stream.of(own.in(), own.written(), own.quarantined(), own.dropped())
                    .map(Figures::count)
                    .toList())
        .orElse(Collections.nCopies(4, "-"));
  }

  /** What did not fit, in words, with its count. */
  public static Map<String, String> rescued(RescueResult rescued) {
    Map<String, String> counts = new LinkedHashMap<>();
    rescued
        .values()
        .forEach((column, count) -> counts.put("values rescued from " + column, count(count)));
    if (rescued.unparsableRecords() > 0) {
      counts.put("unparsable records", count(rescued.unparsableRecords()));
    }
    return counts;
  }

  /** In UTC. */
  public static String time(Instant time) {
    return TIME.format(time);
  }

  public static String duration(Duration length) {
    long tenths = Math.round(length.toMillis() / 100.0);
    if (tenths < 600) {
      return String.format(Locale.ROOT, "%.1f s", tenths / 10.0);
    }
    long seconds = tenths / 10;
    return seconds < 3600
        ? (seconds / 60) + " min " + (seconds % 60) + " s"
        : (seconds / 3600) + " h " + (seconds % 3600 / 60) + " min";
  }

  public static String duration(NodeRecord node) {
    return node.duration().map(Figures::duration).orElse("-");
  }

  /** Rounded down, so that only a rule which no row broke has 100%. */
  public static String passRate(NodeRecord.Rule rule) {
    if (rule.failedNode()) {
      return "failed the node";
    }
    return rule.passRate().isEmpty()
        ? "-"
        : BigDecimal.valueOf(rule.passed())
                .movePointRight(2)
                .divide(BigDecimal.valueOf(rule.passed() + rule.failed()), 2, RoundingMode.DOWN)
                .stripTrailingZeros()
                .toPlainString()
            + "%";
  }

  /** Passed, failed and the pass rate; a dash for each count of a rule that saw no row. */
  public static List<String> counts(NodeRecord.Rule rule) {
    return rule.passRate().isEmpty()
        ? List.of("-", "-", passRate(rule))
        : List.of(count(rule.passed()), count(rule.failed()), passRate(rule));
  }

  static String plural(long count, String noun) {
    return count(count) + " " + noun + (count == 1 ? "" : "s");
  }
}
