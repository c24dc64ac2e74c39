package io.sluice.merge.row;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * The rows that one key's events make, and the way back. Every list of events here is in {@link
 * #compare} order, which is total, so the rows are a function of the set of events.
 */
public sealed interface Timeline extends Serializable permits Scd1Timeline, Scd2Timeline {
  Payload payload();

  DataType sequenceType();

  /** In the order of their starts. */
  List<RowVersion> rowsOf(List<Event> events);

  /** Without the events that can have no effect, whatever else arrives. */
  List<Event> essentials(List<Event> events);

  /** The simplest events that make these rows. A key that has just those needs no state. */
  List<Event> eventsOf(List<RowVersion> rows);

  /** Events that make these rows, with as much of the outdated ones as agrees with them. */
  List<Event> repair(List<RowVersion> rows, List<Event> outdated);

  /** Why no events could make these rows, if that is so. */
  Optional<String> flawOf(List<RowVersion> rows);

  default int compareSequences(@Nullable Object left, @Nullable Object right) {
    return InternalValues.compare(left, right, sequenceType());
  }

  default int compare(Event left, Event right) {
    int order = compareSequences(left.sequence(), right.sequence());
    if (order == 0) {
      order = Integer.compare(left.kind().rank(), right.kind().rank());
    }
    if (order == 0) {
      order = payload().compare(left.values(), right.values());
    }
    if (order == 0 && !left.rescued().equals(right.rescued())) {
      order = left.rescued().toString().compareTo(right.rescued().toString());
    }
    // Upserts with equal values give one result in either order.
    return order == 0 ? left.kind().compareTo(right.kind()) : order;
  }

  default boolean same(RowVersion left, RowVersion right) {
    return compareSequences(left.start(), right.start()) == 0
        && compareSequences(left.end(), right.end()) == 0
        && payload().same(left.values(), right.values());
  }

  /** One list for each sequence. */
  default List<List<Event>> moments(List<Event> events) {
    List<List<Event>> moments = new ArrayList<>();
    int from = 0;
    for (int to = 1; to <= events.size(); to++) {
      if (to == events.size()
          || compareSequences(events.get(from).sequence(), events.get(to).sequence()) != 0) {
        moments.add(events.subList(from, to));
        from = to;
      }
    }
    return moments;
  }

  /** The key's values after some events; null if it has no row. */
  default @Nullable InternalRow after(@Nullable InternalRow before, List<Event> events) {
    InternalRow values = before;
    for (Event event : events) {
      values = event.isDelete() ? null : payload().after(event, values);
    }
    return values;
  }

  /**
   * The events that the values after the last one come from, and those that bound them. A bound
   * stays even where no value is NULL, since a column that is added later is.
   */
  default List<Event> contributors(List<Event> events) {
    List<Event> kept = new ArrayList<>();
    InternalRow values = null;
    List<Integer> open = List.of();
    for (int index = events.size() - 1; index >= 0; index--) {
      Event event = events.get(index);
      if (values == null && !kept.isEmpty() && givesNothing(event, kept.get(kept.size() - 1))) {
        continue;
      }
      int size = kept.size();
      List<Integer> own = payload().filledIn(event.kind());
      InternalRow filled =
          values == null ? event.values() : payload().apply(values, event.values(), open);
      if (values == null || own.size() < open.size()) {
        kept.add(event);
        open = own;
      } else if (!payload().same(filled, values)) {
        kept.add(event);
      }
      values = filled;
      if (kept.size() > size && !event.rescued().isEmpty()) {
        values = null; // It needs the values before it, so the search starts anew.
      } else if (open.isEmpty()) {
        break;
      }
    }
    Collections.reverse(kept);
    return kept;
  }

  /** Whether an event repeats a later one, or lacks all that the later one takes from it. */
  private boolean givesNothing(Event event, Event later) {
    return compare(event, later) == 0
        || (payload().filledIn(later.kind()).isEmpty()
            && event.rescued().containsAll(later.rescued()));
  }
}
