package io.sluice.api;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * What did not fit in the files that a write read, whatever its query and rules then did with the
 * rows.
 *
 * @param values how many were rescued from each column; {@code a.b} is a field of a struct
 * @param unparsableRecords records that could not be taken apart, and tombstones
 */
public record RescueResult(Map<String, Long> values, long unparsableRecords) {
  /** Of a write in which everything fitted. */
  public static final RescueResult NONE = new RescueResult(Map.of(), 0);

  public RescueResult {
    Map<String, Long> sorted = new TreeMap<>(values);
    sorted.values().removeIf(count -> count == 0);
    values = Collections.unmodifiableMap(sorted);
  }

  public RescueResult plus(RescueResult other) {
    Map<String, Long> sums = new TreeMap<>(values);
    other.values.forEach((column, count) -> sums.merge(column, count, Long::sum));
    return new RescueResult(sums, unparsableRecords + other.unparsableRecords);
  }
}
