package io.sluice.run.exec;

import io.sluice.error.ErrorCode;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.state.NodeFailure;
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
}
