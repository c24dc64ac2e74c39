package io.sluice.datafile;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;

/** Delta's statistics for one file, gathered as its rows pass. */
final class FileStatistics {
  private final ColumnStatistics[] columns;
  private final int stringPrefixLength;
  private long rows;

  FileStatistics(StatisticsPlan plan) {
    this.columns =
        plan.columns().stream().map(ColumnStatistics::new).toArray(ColumnStatistics[]::new);
    this.stringPrefixLength = plan.stringPrefixLength();
  }

  void add(InternalRow row) {
    rows++;
    for (ColumnStatistics column : columns) {
      column.add(row);
    }
  }

  long rows() {
    return rows;
  }

  String toJson() {
    ObjectNode json = JsonNodeFactory.instance.objectNode().put("numRecords", rows);
    ColumnStatistics.gather(columns, column -> column.minimum(stringPrefixLength))
        .ifPresent(values -> json.set("minValues", values));
    ColumnStatistics.gather(columns, column -> column.maximum(stringPrefixLength))
        .ifPresent(values -> json.set("maxValues", values));
    ColumnStatistics.gather(
            columns, column -> Optional.of(json.numberNode(rows - column.present())))
        .ifPresent(values -> json.set("nullCount", values));
    return json.toString();
  }
}
