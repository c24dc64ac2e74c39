package io.sluice.merge;

import io.sluice.catalyst.Expressions;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.merge.row.RowLayout;
import io.sluice.merge.state.MergeState;
import io.sluice.merge.state.StateFolder;
import io.sluice.spec.MergeSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructField;

/**
 * Refuses a sequence whose values may not be on the scale of the stored ones. A name stands for one
 * scale. A new name is trusted only beside all the flows that have merged, since in place of one it
 * could as well be that flow, renamed and ordered by something else.
 */
record FlowSequences(MergeState state, MergeSpec spec) {
  private static final String UNNAMED = "";

  /**
   * Before a node that a list of flows has left out. It is not missed, but may still be running.
   */
  private static final String UNLISTED = "unlisted:";

  /** As the next manifest records them. */
  Map<String, List<String>> with(Optional<String> name) {
    Map<String, List<String>> recorded = state.orderBy();
    if (!(spec.ordering() instanceof MergeSpec.BySequence own)) {
      return recorded;
    }
    String node = name.orElse(UNNAMED);
    Map<String, List<String>> flows = new HashMap<>(own.flows());
    flows.put(node, own.name());
    List<String> earlier = recorded.getOrDefault(node, own.name());
    boolean isKnown = recorded.containsValue(own.name());
    if (!earlier.equals(own.name()) && (name.isPresent() || !isKnown)) {
      throw refusal(earlier.toString(), "");
    }
    for (Map.Entry<String, List<String>> flow : recorded.entrySet()) {
      if (!isKnown
          && !flow.getKey().startsWith(UNLISTED)
          && !goesOn(flow.getKey(), flow.getValue(), flows)) {
        throw refusal(
            flow.getValue().toString(),
            " If it is a further flow on the same scale, keep %s beside it for its first merge: in"
                    .formatted(
                        flow.getKey().isEmpty() ? "the earlier one" : "'" + flow.getKey() + "'")
                + " its pipeline, or else in merge_cdc_options.flows.");
      }
    }
    Map<String, List<String>> next = new TreeMap<>(recorded);
    next.putIfAbsent(node, own.name());
    next.remove(UNLISTED + node);
    if (!own.flows().isEmpty() && next.values().containsAll(flows.values())) {
      // No new sequence has come in place of those that are gone. Theirs stay known.
      for (String other : recorded.keySet()) {
        if (!flows.containsKey(other) && !other.startsWith(UNLISTED)) {
          next.put(UNLISTED + other, next.remove(other));
        }
      }
    }
    return next;
  }

  /**
   * Version 1 of the state has a sequence's name only if the rows of a type 1 table store it, so
   * without a name it was none of their columns. In a history the versions tell.
   */
  void checkUnrecorded(MergePlan plan, OwnedFiles files) {
    List<StructField> columns = plan.unrecordedSequence(state);
    if (columns.isEmpty()) {
      return;
    }
    if (!spec.keepsHistory()) {
      throw refusal("a sequence that it does not store", "");
    }
    Column[] parts =
        columns.stream()
            .map(column -> Expressions.column(RowLayout.valueName(column.name())))
            .toArray(Column[]::new);
    Column value =
        parts.length == 1 ? parts[0] : functions.struct(parts).cast(plan.layout().sequenceType());
    Column start = Expressions.column(RowLayout.SEQUENCE);
    Column end = Expressions.column(RowLayout.END);
    // An untracked sequence moves on within its version.
    Column fits =
        columns.stream().allMatch(column -> spec.tracks(column.name()))
            ? value.equalTo(start)
            : value.geq(start).and(end.isNull().or(value.lt(end)));
    Optional<Dataset<Row>> versions =
        files.versions().stream()
            .reduce(Dataset::union)
            .map(rows -> rows.where(parts[0].isNotNull().and(start.isNotNull())));
    if (versions.isPresent() && versions.get().where(fits).isEmpty() && !versions.get().isEmpty()) {
      throw refusal("the values in " + spec.startColumn(), "");
    }
  }

  /** Under its own name, or under a new one with the same sequence. */
  private boolean goesOn(String node, List<String> sequence, Map<String, List<String>> flows) {
    Set<String> recorded = state.orderBy().keySet();
    return flows.entrySet().stream()
        .filter(flow -> flow.getValue().equals(sequence))
        .map(Map.Entry::getKey)
        .anyMatch(now -> now.equals(node) || node.equals(UNNAMED) || !recorded.contains(now));
  }

  private PipelineException refusal(String earlier, String advice) {
    return state.refusal(
        ErrorCode.MERGE_STATE_CONFLICT,
        "its events are ordered by %s, but this write's by %s"
            .formatted(earlier, ((MergeSpec.BySequence) spec.ordering()).name()),
        "If that is the same sequence, give it its earlier name in the input."
            + advice
            + " To order by other values, "
            // A history's start and end columns would keep the earlier sequence.
            + (spec.keepsHistory()
                ? "rebuild the table with refresh=full."
                : StateFolder.STARTING_ANEW));
  }
}
