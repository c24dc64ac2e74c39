package io.sluice.merge;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** What a set of events must make of a table, worked out the plain way: all at once, in memory. */
record MergeModel(
    boolean history,
    boolean ignoresNulls,
    boolean storesSequence,
    List<Integer> tracked,
    List<Integer> alwaysSet) {
  MergeModel(boolean history, boolean ignoresNulls, boolean storesSequence, List<Integer> tracked) {
    this(history, ignoresNulls, storesSequence, tracked, List.of());
  }

  static final Comparator<Object> ORDER = Comparator.nullsFirst(MergeModel::compare);

  /** The op is U, D or T, or O for an upsert with the opposite ignoresNulls. A struct is a list. */
  record Change(List<Object> key, List<Object> sequence, String op, List<Object> values) {}

  /** Each row is its key, values and sequence, and with history its start and end. */
  List<List<Object>> rows(Collection<Change> changes) {
    Object truncatedAt =
        changes.stream()
            .filter(change -> change.op().equals("T"))
            .<Object>map(Change::sequence)
            .max(ORDER)
            .orElse(null);
    Map<List<Object>, TreeMap<List<Object>, List<Change>>> byKey = new HashMap<>();
    changes.stream()
        .filter(change -> ORDER.compare(change.sequence(), truncatedAt) > 0)
        .sorted(Comparator.comparing(Change::values, ORDER))
        .forEach(
            change ->
                byKey
                    .computeIfAbsent(change.key(), key -> new TreeMap<>(ORDER))
                    .computeIfAbsent(change.sequence(), at -> new ArrayList<>())
                    .add(change));
    List<List<Object>> rows = new ArrayList<>();
    byKey.forEach((key, moments) -> addRows(key, moments, rows));
    return rows;
  }

  private void addRows(
      List<Object> key, TreeMap<List<Object>, List<Change>> moments, List<List<Object>> rows) {
    List<?> values = null;
    Object start = null;
    Object last = null;
    for (var moment : moments.entrySet()) {
      List<?> next = values;
      for (Change change : moment.getValue()) {
        boolean fills = ignoresNulls != change.op().equals("O");
        List<Object> filled =
            new ArrayList<>(fills ? (List<?>) fill(change.values(), next) : change.values());
        alwaysSet.forEach(column -> filled.set(column, change.values().get(column)));
        next = filled;
      }
      if (moment.getValue().stream().anyMatch(change -> change.op().equals("D"))) {
        next = null;
      }
      if (values == null || next == null || !trackedPart(values).equals(trackedPart(next))) {
        if (values != null && history) {
          rows.add(row(key, values, last, start, moment.getKey()));
        }
        start = moment.getKey();
      }
      values = next;
      last = moment.getKey();
    }
    if (values != null) {
      rows.add(row(key, values, last, start, null));
    }
  }

  private List<Object> row(
      List<Object> key, List<?> values, Object sequence, Object start, Object end) {
    return Arrays.asList(
        key, values, storesSequence ? sequence : null, history ? start : null, end);
  }

  private List<?> trackedPart(List<?> values) {
    return tracked.stream().map(values::get).toList();
  }

  private static Object fill(Object newer, Object older) {
    if (newer instanceof List<?> fields && older instanceof List<?> earlier) {
      return IntStream.range(0, fields.size())
          .mapToObj(index -> fill(fields.get(index), earlier.get(index)))
          .toList();
    }
    return newer == null ? older : newer;
  }

  private static int compare(Object left, Object right) {
    return left instanceof List<?> fields
        ? Arrays.compare(fields.toArray(), ((List<?>) right).toArray(), ORDER)
        : Integer.compare((Integer) left, (Integer) right);
  }
}
