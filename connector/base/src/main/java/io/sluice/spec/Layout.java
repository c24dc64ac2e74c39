package io.sluice.spec;

import java.util.List;

/** How a table's rows are grouped into files. At most one of the lists has entries. */
public record Layout(List<String> partitionBy, List<String> clusterBy) {
  public static final Layout NONE = new Layout(List.of(), List.of());

  public Layout {
    partitionBy = List.copyOf(partitionBy);
    clusterBy = List.copyOf(clusterBy);
  }

  @Override
  public String toString() {
    if (!partitionBy.isEmpty()) {
      return "partitioned by " + partitionBy;
    }
    return clusterBy.isEmpty() ? "not partitioned" : "clustered by " + clusterBy;
  }
}
