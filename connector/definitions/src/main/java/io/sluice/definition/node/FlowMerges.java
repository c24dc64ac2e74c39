package io.sluice.definition.node;

import io.sluice.definition.yaml.Problems;
import io.sluice.error.Location;
import io.sluice.expr.sql.SqlEdits;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.spec.MergeSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Refuses flows that merge into one table in ways that its state cannot hold together. A run would
 * find that only after the first had written. Columns that no option names are left to the run.
 */
final class FlowMerges {
  private record Flow(String node, Location location, MergeSpec merge) {}

  private FlowMerges() {}

  static void check(List<NodeSpec> nodes, Problems problems) {
    Map<String, List<Flow>> byTable = new HashMap<>();
    for (NodeSpec node : nodes) {
      for (NodeSink sink : node.sinks()) {
        if (sink.flowInto().isPresent() && sink.spec().merge().isPresent()) {
          add(
              new Flow(node.name(), sink.location(), sink.spec().merge().get()),
              byTable.computeIfAbsent(sink.flowInto().get(), first -> new ArrayList<>()),
              problems);
        }
      }
    }
  }

  private static void add(Flow flow, List<Flow> accepted, Problems problems) {
    for (Flow other : accepted) {
      Optional<String> difference = difference(other.merge(), flow.merge());
      if (difference.isPresent()) {
        problems.invalid(
            flow.location(),
            "node '%s' (%s) merges into the same table, but %s"
                .formatted(other.node(), other.location(), difference.get()),
            "Let all its flows agree on that. Only one that ignores NULL updates may send fewer"
                + " columns.");
        return;
      }
    }
    accepted.add(flow);
  }

  private static Optional<String> difference(MergeSpec one, MergeSpec two) {
    if (!lowerCase(one.keys()).equals(lowerCase(two.keys()))) {
      return Optional.of("with other keys");
    }
    if (!lowerCase(one.intervalColumns()).equals(lowerCase(two.intervalColumns()))) {
      return Optional.of("with another SCD type, or other start and end columns");
    }
    if (!one.ordering().getClass().equals(two.ordering().getClass())) {
      return Optional.of("only one of them has a sequence, or sends snapshots");
    }
    // Without a sequence the later write wins, whatever its options.
    return one.sequenceColumns().isEmpty() ? Optional.empty() : columnDifference(one, two);
  }

  private static Optional<String> columnDifference(MergeSpec one, MergeSpec two) {
    if ((one.ignoresSomeNullUpdates() || two.ignoresSomeNullUpdates())
        && (one.ignoredNulls().only() != two.ignoredNulls().only()
            || !lowerCase(one.ignoredNulls().names())
                .equals(lowerCase(two.ignoredNulls().names())))) {
      return Optional.of("they differ in the columns whose NULL updates they ignore");
    }
    // A column that one flow excludes may be in no flow's input, and so not in the table.
    Optional<String> stored =
        valuesIn(Stream.of(one.stored(), two.stored()).filter(MergeSpec.Selection::only), one)
            .filter(column -> one.stored().contains(column) != two.stored().contains(column))
            .filter(column -> !(one.stored().contains(column) ? two : one).ignoresNullUpdates())
            .filter(column -> !one.ignoresSomeNullUpdates() || !one.ignoredNulls().contains(column))
            .map("only one of them stores column '%s'"::formatted)
            .findFirst();
    return stored.or(
        () ->
            valuesIn(Stream.of(one.tracked(), two.tracked()), one)
                .filter(column -> one.stored().contains(column) || two.stored().contains(column))
                .filter(column -> one.tracks(column) != two.tracks(column))
                .map("only one of them tracks column '%s'"::formatted)
                .findFirst());
  }

  private static Stream<String> valuesIn(Stream<MergeSpec.Selection> lists, MergeSpec merge) {
    return lists
        .flatMap(list -> list.names().stream())
        .filter(column -> !MergeSpec.isAmong(column, merge.keys()));
  }

  private static Set<String> lowerCase(List<String> names) {
    return Set.copyOf(SqlEdits.keyOf(names));
  }
}
