package io.sluice.ingest.schema;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What a query takes from a scan, after Spark has pruned its columns.
 *
 * @param wanted positions in the scan's schema, in the query's order
 */
public record ScanColumns(FileScan scan, List<Integer> wanted) implements Serializable {
  public static ScanColumns all(FileScan scan) {
    return new ScanColumns(scan, IntStream.range(0, scan.schema().size()).boxed().toList());
  }

  /** For each of the scan's columns, whether its values are converted and checked. */
  public boolean[] needed() {
    boolean[] isNeeded = new boolean[scan.schema().size()];
    // Which values are rescued, and which rows dropped, must not depend on what else is selected.
    Arrays.fill(
        isNeeded,
        wanted.contains(scan.rescuedPosition()) || scan.options().is("mode", "dropmalformed"));
    wanted.forEach(position -> isNeeded[position] = true);
    return isNeeded;
  }

  /** Whether nothing would see a rescued value, and no mode says that this is meant. */
  boolean losesRescued() {
    return scan.rescuedPosition() >= 0
        && !wanted.contains(scan.rescuedPosition())
        && scan.options().get("mode").isEmpty();
  }
}
