package io.sluice.run.exec;

import io.sluice.catalyst.Plans;
import io.sluice.error.ErrorCode;
import io.sluice.options.WriteParser;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeWrite;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.state.NodeFailure;
import io.sluice.run.update.WriteOptions;
import io.sluice.spec.Mode;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** What a node's frame must satisfy before it is written or shown. */
public final class NodeChecks {
  private NodeChecks() {}

  public static void check(PipelineSpec pipeline, NodeSpec node, Dataset<Row> rows) {
    if (rows.isStreaming() != node.isStream()) {
      throw new NodeFailure(
          node.location(),
          ErrorCode.DEFINITION_INVALID,
          node.isStream()
              ? "The node has a source with as_stream, but its steps give a batch."
              : "The node's steps give a stream, but no source has as_stream.",
          "Let the stream come from a source with as_stream, and reach the last step.");
    }
    checkNames(pipeline, node, rows.schema());
    node.writes().forEach(write -> checkComplete(write, rows));
  }

  /** Spark asks only for one aggregate, though each batch would replace the other stream's rows. */
  private static void checkComplete(NodeWrite write, Dataset<Row> rows) {
    if (write.first().spec().mode() == Mode.COMPLETE && Plans.aggregatesOnlySomeStreams(rows)) {
      throw new NodeFailure(
          write.first().location(),
          ErrorCode.QUERY_FAILED,
          "The query aggregates one stream but not another. Each batch replaces the table, so the"
              + " other's earlier rows would be lost.",
          "Aggregate after the union, or give each stream a table of its own.");
    }
  }

  /** Spark names a column after its expression, with the strings in it. */
  public static void checkNames(PipelineSpec pipeline, NodeSpec node, StructType columns) {
    if (pipeline
        .secrets()
        .pattern()
        .filter(secret -> secret.matcher(columns.catalogString()).find())
        .isPresent()) {
      throw new NodeFailure(
          node.location(),
          ErrorCode.SCHEMA_INVALID,
          "The name of a column holds a secret.",
          "Name it with AS.");
    }
  }

  /** For a plan: what Spark refuses only when a stream starts. */
  public static void checkStream(NodeWrite write, Dataset<Row> rows) {
    if (rows.isStreaming()) {
      String mode = WriteParser.streamFor(new WriteOptions(write).toMap()).mode().label();
      NodeFailure.run(
          write.first().location(),
          ErrorCode.QUERY_FAILED,
          "Correct the query, or read its input as a batch.",
          () -> Plans.checkStream(rows, mode));
      checkComplete(write, rows);
    }
  }
}
