package io.sluice.merge.row;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * SCD type 1: a key has the row of its last event.
 *
 * @param sequenceOrdinals the values that hold a row's sequence; none if the target lacks it
 */
public record Scd1Timeline(Payload payload, DataType sequenceType, List<Integer> sequenceOrdinals)
    implements Timeline {
  @Override
  public List<RowVersion> rowsOf(List<Event> events) {
    InternalRow values = after(null, events);
    return values == null ? List.of() : List.of(new RowVersion(null, null, values));
  }

  @Override
  public List<Event> essentials(List<Event> events) {
    return contributors(events);
  }

  @Override
  public List<Event> eventsOf(List<RowVersion> rows) {
    return repair(rows, List.of());
  }

  /** An edited row keeps the sequence of its last event, so that stale events stay out. */
  @Override
  public List<Event> repair(List<RowVersion> rows, List<Event> outdated) {
    if (rows.isEmpty()) {
      return List.of();
    }
    InternalRow values = rows.get(0).values();
    Object sequence = sequenceIn(values);
    if (sequence == null && !outdated.isEmpty()) {
      sequence = outdated.get(outdated.size() - 1).sequence();
    }
    return List.of(new Event(RowKind.UPSERT, sequence, values));
  }

  @Override
  public Optional<String> flawOf(List<RowVersion> rows) {
    return rows.size() > 1 ? Optional.of("has %d rows".formatted(rows.size())) : Optional.empty();
  }

  private @Nullable Object sequenceIn(InternalRow values) {
    Object[] parts = new Object[sequenceOrdinals.size()];
    Arrays.setAll(parts, index -> payload.get(values, sequenceOrdinals.get(index)));
    if (parts.length == 0 || Arrays.asList(parts).contains(null)) {
      return null;
    }
    return parts.length == 1 ? parts[0] : new GenericInternalRow(parts);
  }
}
