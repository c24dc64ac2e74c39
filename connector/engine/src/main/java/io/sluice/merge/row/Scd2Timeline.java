package io.sluice.merge.row;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;

/** SCD type 2: a key has a row for each run of events with the same tracked values. */
public record Scd2Timeline(Payload payload, DataType sequenceType) implements Timeline {
  @Override
  public List<RowVersion> rowsOf(List<Event> events) {
    List<RowVersion> rows = new ArrayList<>();
    RowVersion open = null;
    for (List<Event> moment : moments(events)) {
      Object now = moment.get(0).sequence();
      InternalRow values = after(open == null ? null : open.values(), moment);
      if (open != null
          && values != null
          && moment.get(0).kind() != RowKind.FIXED
          && payload.sameTracked(open.values(), values)) {
        open = new RowVersion(open.start(), null, values);
        continue;
      }
      if (open != null) {
        rows.add(new RowVersion(open.start(), now, open.values()));
      }
      open = values == null ? null : new RowVersion(now, null, values);
    }
    if (open != null) {
      rows.add(open);
    }
    return rows;
  }

  /** Only the losers of ties go: a late event can make any other one matter. */
  @Override
  public List<Event> essentials(List<Event> events) {
    List<Event> kept = new ArrayList<>();
    for (List<Event> moment : moments(events)) {
      boolean isFixed = moment.get(0).kind() == RowKind.FIXED;
      if (isFixed) {
        kept.add(moment.get(0));
      }
      kept.addAll(contributors(isFixed ? moment.subList(1, moment.size()) : moment));
    }
    return kept;
  }

  @Override
  public List<Event> eventsOf(List<RowVersion> rows) {
    List<Event> events = new ArrayList<>();
    InternalRow adjoining = null;
    for (int index = 0; index < rows.size(); index++) {
      RowVersion row = rows.get(index);
      boolean standsAlone =
          adjoining == null
              || (!payload.sameTracked(adjoining, row.values())
                  && payload.same(
                      payload.apply(row.values(), adjoining, payload.filled()), row.values()));
      events.add(
          new Event(standsAlone ? RowKind.UPSERT : RowKind.FIXED, row.start(), row.values()));
      boolean isFollowed =
          index + 1 < rows.size() && compareSequences(row.end(), rows.get(index + 1).start()) == 0;
      if (row.end() != null && !isFollowed) {
        events.add(new Event(RowKind.DELETE, row.end(), payload.nulls()));
      }
      adjoining = isFollowed ? row.values() : null;
    }
    return events;
  }

  /** Collapsed events inside a row take its values, and tombstones outside all rows stay. */
  @Override
  public List<Event> repair(List<RowVersion> rows, List<Event> outdated) {
    if (rows.isEmpty()) {
      return List.of();
    }
    List<Event> events = eventsOf(rows);
    int started = 0;
    for (Event event : outdated) {
      while (started < rows.size()
          && compareSequences(rows.get(started).start(), event.sequence()) <= 0) {
        started++;
      }
      RowVersion row = rows.get(Math.max(started - 1, 0));
      boolean isInside =
          started > 0 && (row.end() == null || compareSequences(event.sequence(), row.end()) < 0);
      if (event.isDelete() && !isInside) {
        events.add(event);
      } else if (!event.isDelete()
          && isInside
          && compareSequences(row.start(), event.sequence()) < 0) {
        events.add(new Event(RowKind.UPSERT, event.sequence(), row.values()));
      }
    }
    events.sort(this::compare);
    return essentials(events);
  }

  @Override
  public Optional<String> flawOf(List<RowVersion> rows) {
    for (int index = 0; index < rows.size(); index++) {
      Object end = rows.get(index).end();
      if (end != null && compareSequences(rows.get(index).start(), end) >= 0) {
        return Optional.of("has a version that does not end after its start");
      }
      if (index + 1 < rows.size()
          && (end == null || compareSequences(end, rows.get(index + 1).start()) > 0)) {
        return Optional.of("has versions that overlap");
      }
    }
    return Optional.empty();
  }
}
