package io.sluice.run.exec;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeWrite;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.state.StoredRows;
import io.sluice.run.update.Update;
import io.sluice.spec.Sharing;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * A node may read what it wrote on earlier runs. A refresh must not: one that adds only the rows
 * that its table lacks would replace the table with none.
 */
final class OwnTables {
  private OwnTables() {}

  /** The columns, by path, of the tables that the node both reads and is about to replace. */
  static Map<String, StructType> emptied(SparkSession session, Update update, NodeSpec node) {
    PipelineSpec pipeline = update.pipeline();
    Map<String, StructType> tables = new HashMap<>();
    for (NodeWrite write : node.writes()) {
      for (NodeSink sink : write.sinks()) {
        String path = sink.spec().target().path();
        if (update.willClear(write)
            && !sink.spec().overwritesInPart()
            && pipeline.lineageOf(node.name()).inputs().contains(pipeline.names().shown(path))) {
          new StoredRows(session, pipeline, Map.of())
              .ifPresent(sink)
              .filter(rows -> !rows.isEmpty())
              .ifPresent(rows -> tables.put(path, columnsOf(node, sink, rows)));
        }
      }
    }
    return tables;
  }

  /** Of a shared table the node would need the other writers' rows alone. */
  private static StructType columnsOf(NodeSpec node, NodeSink sink, Dataset<Row> rows) {
    if (!(sink.spec().sharing() instanceof Sharing.Unshared)) {
      throw new PipelineException(
          ErrorCode.OPTION_CONFLICT,
          "The node reads the shared table that it writes, so a refresh would build on its old"
              + " rows.",
          "Clear them first, with 'reset --select %s', and then run.".formatted(node.name()));
    }
    return rows.schema();
  }
}
