package io.sluice.merge.state;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/**
 * When a state's generations were written. Marks are thinned out as they grow old, so a generation
 * may seem up to a tenth younger than it is, but never older.
 *
 * @param marks oldest first
 */
public record GenerationTimes(List<Mark> marks) {
  static final GenerationTimes NONE = new GenerationTimes(List.of());

  private static final int PRECISION = 10;

  /** Every generation up to this one had been written by this time. */
  record Mark(long generation, long millis) {}

  public GenerationTimes with(long generation, Instant now) {
    List<Mark> kept = new ArrayList<>();
    for (Mark mark : marks) {
      int size = kept.size();
      long tolerance = (now.toEpochMilli() - mark.millis()) / PRECISION;
      if (size >= 2 && mark.millis() - kept.get(size - 2).millis() <= tolerance) {
        kept.remove(size - 1);
      }
      kept.add(mark);
    }
    // A clock that is behind another writer's must not make this generation the older one.
    long last = marks.isEmpty() ? 0 : marks.get(marks.size() - 1).millis();
    kept.add(new Mark(generation, Math.max(last, now.toEpochMilli())));
    return new GenerationTimes(List.copyOf(kept));
  }

  /** The newest generation that is known to be older than a time; 0 if none is. */
  public long lastBefore(Instant time) {
    return marks.stream()
        .filter(mark -> mark.millis() < time.toEpochMilli())
        .mapToLong(Mark::generation)
        .max()
        .orElse(0);
  }
}
