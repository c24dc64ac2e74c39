package io.sluice.ingest.schema;

import io.sluice.api.RescueResult;
import java.util.HashMap;
import java.util.Map;

/** Counts what does not fit in one piece of a file. */
public final class RescueTally {
  /** A file may have any number of keys that the schema lacks. */
  private static final int MOST_UNKNOWN = 100;

  private static final String OTHERS = "(other columns)";

  private final Map<String, Long> values = new HashMap<>();
  private long unknown;
  private long unparsableRecords;

  void addValue(String column) {
    values.merge(column, 1L, Long::sum);
  }

  void addUnknown(String key) {
    String column = key.replaceAll("\\[\\d+]", "");
    boolean isNamed = values.containsKey(column) || ++unknown <= MOST_UNKNOWN;
    addValue(isNamed ? RescuedData.shortened(column) : OTHERS);
  }

  void addUnparsable() {
    unparsableRecords++;
  }

  public RescueResult result() {
    return new RescueResult(values, unparsableRecords);
  }
}
