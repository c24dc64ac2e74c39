package io.sluice.report;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * What the event log says of one update: a run, a reset, or whatever else its cause names.
 *
 * @param cause the command that started it
 * @param end the time of its last event
 * @param nodes those that it took, each after those that it needs
 * @param error what refused or ended it as a whole
 */
public record RunRecord(
    String id,
    String cause,
    Status status,
    Instant start,
    Instant end,
    boolean isFullRefresh,
    boolean isContinuous,
    List<String> selection,
    List<NodeRecord> nodes,
    Optional<RunError> error,
    List<String> notes) {

  /** Enough to find it by. */
  public String shortId() {

    return shortened(id);
  }

  static String shortened(String id) {
    return id.substring(0, Math.min(8, id.length()));
  }

  public Duration duration() {
    return Duration.between(start, end);
  }

  public Optional<NodeRecord> node(String name) {
    return nodes.stream().filter(node -> node.name().equals(name)).findFirst();
  }

  Map<String, NodeRecord> byName() {
    return nodes.stream().collect(Collectors.toMap(NodeRecord::name, node -> node));
  }

  /** The sums of its nodes. */
  public Optional<NodeRecord.Rows> rows() {
    return nodes.stream().flatMap(node -> node.rows().stream()).reduce(NodeRecord.Rows::plus);
  }

  /** Such as "run, full refresh". */
  public String kind() {
    return cause
        + (isFullRefresh && !cause.equals("reset") ? ", full refresh" : "")
        + (isContinuous ? ", continuous" : "");
  }

  /** Such as "1 failed, 2 skipped, 3 done". */
  public String tally() {
    return nodes.stream()
        .collect(Collectors.groupingBy(NodeRecord::status, TreeMap::new, Collectors.counting()))
        .entrySet()
        .stream()
        .map(count -> count.getValue() + " " + count.getKey().label())
        .collect(Collectors.joining(", "));
  }
}
