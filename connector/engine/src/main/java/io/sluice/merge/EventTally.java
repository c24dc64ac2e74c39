package io.sluice.merge;

import io.sluice.api.MergeResult;
import io.sluice.merge.row.Event;
import io.sluice.merge.row.Timeline;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/** Counts what became of a task's events. */
final class EventTally {
  private final Timeline timeline;
  private long inserted;
  private long updated;
  private long deleted;
  private long late;
  private long tied;
  private long unchanged;

  EventTally(Timeline timeline) {
    this.timeline = timeline;
  }

  void addLate(int events) {
    late += events;
  }

  void addDeleted() {
    deleted++;
  }

  /** Takes the events that the key had, and those together with the new ones. */
  void add(List<Event> known, List<Event> all) {
    int seen = 0;
    InternalRow values = null;
    for (List<Event> moment : timeline.moments(all)) {
      int old = 0;
      while (seen < known.size()
          && timeline.compareSequences(known.get(seen).sequence(), moment.get(0).sequence()) == 0) {
        seen++;
        old++;
      }
      int distinct = distinct(moment);
      unchanged += moment.size() - distinct;
      tied += distinct - Math.max(old, 1);
      InternalRow before = values;
      values = timeline.after(before, moment);
      if (old == 0 && seen < known.size()) {
        late++;
      } else if (old == 0) {
        addChange(before, values);
      }
    }
  }

  MergeResult result() {
    return new MergeResult(inserted, updated, deleted, late, tied, unchanged, false);
  }

  private void addChange(@Nullable InternalRow before, @Nullable InternalRow after) {
    if (after == null) {
      deleted++;
    } else if (before == null) {
      inserted++;
    } else if (timeline.payload().same(before, after)) {
      unchanged++;
    } else {
      updated++;
    }
  }

  private int distinct(List<Event> moment) {
    int count = 1;
    for (int index = 1; index < moment.size(); index++) {
      count += timeline.compare(moment.get(index - 1), moment.get(index)) == 0 ? 0 : 1;
    }
    return count;
  }
}
