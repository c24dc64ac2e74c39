package io.sluice.run;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.spec.ExternalSource;
import io.sluice.spec.FileSource;
import io.sluice.spec.Names;
import io.sluice.spec.NodeSink;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.PipelineSpec;
import io.sluice.spec.ReadOptions;
import io.sluice.spec.SourceSpec;
import io.sluice.spec.SqlStep;
import io.sluice.spec.Step;
import io.sluice.spec.TargetSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Builds the frames of a pipeline's nodes: what one is about to write, and what it has written. */
record NodeFrames(SparkSession session, PipelineSpec pipeline) {

  /** The node's sources after its steps, before any rule. */
  Dataset<Row> compute(NodeSpec node) {
    Map<Step.Input, Dataset<Row>> inputs = new HashMap<>();
    Step.Input previous = new Step.Previous();
    for (SourceSpec source : node.sources()) {
      Dataset<Row> rows =
          NodeFailure.at(
              source.location(),
              ErrorCode.SOURCE_FAILED,
              "Check this source; a relative path starts at the pipeline's folder.",
              () -> Shaper.apply(source.shaping(), read(source.origin())));
      inputs.putIfAbsent(previous, rows);
      source.name().ifPresent(name -> inputs.put(new Step.Source(name), rows));
    }
    for (Step step : node.steps()) {
      inputs.put(
          previous,
          NodeFailure.at(
              step.location(),
              ErrorCode.QUERY_FAILED,
              "Correct the step's SQL.",
              () -> apply((SqlStep) step, inputs)));
    }
    return Objects.requireNonNull(inputs.get(previous));
  }

  /** What others see of a node: its own rows of its first sink. With no sink, it is recomputed. */
  Dataset<Row> output(NodeSpec node) {
    return node.primarySink().map(this::ownRows).orElseGet(() -> compute(node));
  }

  Dataset<Row> table(TargetSpec target) {
    return session.read().format("delta").options(target.storageOptions()).load(target.path());
  }

  private Dataset<Row> ownRows(NodeSink sink) {
    TargetSpec target = sink.spec().target();
    return session
        .read()
        .format("pipeline")
        .options(target.storageOptions())
        .options(ReadOptions.naming(sink.spec().sharing()))
        .load(target.path());
  }

  private Dataset<Row> read(SourceSpec.Origin origin) {
    SourceContext context =
        new SourceContext(session, false, Optional.empty(), false, notice -> {});
    if (origin instanceof FileSource files) {
      return FileSources.read(files, context);
    }
    if (origin instanceof ExternalSource external) {
      return ExternalReader.read(external, context);
    }
    if (origin instanceof SourceSpec.Table table) {
      return session.read().format("delta").options(table.options()).load(table.path());
    }
    return output(pipeline.node(((SourceSpec.NodeOutput) origin).node()));
  }

  private Dataset<Row> apply(SqlStep step, Map<Step.Input, Dataset<Row>> inputs) {
    // Before any view exists: a node with no sink runs its own steps, under the same view names.
    for (Step.Input input : step.inputs()) {
      if (input instanceof Step.Node other) {
        inputs.computeIfAbsent(input, missing -> output(pipeline.node(other.name())));
      }
    }
    List<Row> earlier = temporaryViews();
    try {
      for (Step.Input input : step.inputs()) {
        Objects.requireNonNull(inputs.get(input))
            .createOrReplaceTempView(Names.quoted(input.placeholder()));
      }
      Dataset<Row> result = null;
      for (String statement : step.statements()) {
        result = sql(statement);
      }
      return Objects.requireNonNull(result);
    } finally {
      temporaryViews().stream().filter(view -> !earlier.contains(view)).forEach(this::drop);
    }
  }

  /** The namespace and name of each. This listing has the session's own views too. */
  private List<Row> temporaryViews() {
    String global = session.conf().get("spark.sql.globalTempDatabase");
    return session.sql("SHOW VIEWS IN " + Names.quoted(global)).collectAsList();
  }

  private void drop(Row view) {
    if (view.getString(0).isEmpty()) {
      session.catalog().dropTempView(view.getString(1));
    } else {
      session.catalog().dropGlobalTempView(view.getString(1));
    }
  }

  private Dataset<Row> sql(String statement) {
    try {
      return session.sql(statement);
    } catch (Exception failure) {
      if (Failures.missingTable(failure).isEmpty()) {
        throw failure;
      }
      throw new PipelineException(
          ErrorCode.QUERY_FAILED,
          "The step reads %s, which Spark does not know."
              .formatted(Failures.missingTable(failure).orElseThrow()),
          "Read a node as {nodes.<name>}, and a table through a source with table_name.",
          failure);
    }
  }
}
