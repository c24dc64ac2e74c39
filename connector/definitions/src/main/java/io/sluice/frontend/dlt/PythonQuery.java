package io.sluice.frontend.dlt;

import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.pipeline.FunctionStep;
import io.sluice.pipeline.Step;
import io.sluice.stored.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.EventTimeWatermark;

/**
 * A dataset's function as a native step. Each read of its sketch becomes a source, and when the
 * function is called for real it gets that source's frame for the same read.
 */
final class PythonQuery implements FlowQuery {
  static final String UNCHANGED = "SELECT * FROM {df}";

  private final Map<String, Step.Source> inputs = new LinkedHashMap<>();
  private final List<Yaml> sources = new ArrayList<>();
  private final List<Read> reads = new ArrayList<>();
  private final DltFlow flow;
  private final JsonNode declaration;
  private final PythonSources python;
  private boolean isComplete;

  PythonQuery(DltFlow flow, JsonNode declaration, PythonSources python) {
    this.flow = flow;
    this.declaration = declaration;
    this.python = python;
    for (JsonNode read : declaration.at("/sketch/reads")) {
      PythonReads.Meaning meaning = python.reads().meaningOf(read, flow);
      reads.addAll(meaning.reads());
      for (Yaml.Mapping source : meaning.sources().values()) {
        String name = "input_" + (sources.size() + 1);
        if (inputs.putIfAbsent(PythonReads.keyOf(source), new Step.Source(name)) == null) {
          sources.add(source.with("name", new Yaml.Text(name, source.location())));
        }
      }
    }
  }

  @Override
  public List<Yaml> sources() {
    return sources;
  }

  @Override
  public List<Read> reads() {
    return reads;
  }

  @Override
  public boolean isStream() {
    return declaration.at("/sketch/streams").asBoolean();
  }

  @Override
  public boolean readsOnlyTables() {
    return false;
  }

  @Override
  public boolean hasWatermark() {
    return declaration.at("/sketch/watermark").asBoolean();
  }

  @Override
  public boolean aggregatesStream() {
    return declaration.at("/sketch/aggregates").asBoolean();
  }

  @Override
  public Optional<Yaml> firstStep() {
    return Optional.of(
        new Yaml.BuiltIn(
            new FunctionStep(
                flow.location(),
                "Python",
                this::rowsOf,
                List.copyOf(inputs.values()),
                Optional.of(python.code()))));
  }

  @Override
  public Yaml.Text sql() {
    return flow.query();
  }

  /** Its table is replaced in each batch, since the sketches showed no watermark. */
  void noteComplete() {
    isComplete = true;
  }

  private Dataset<Row> rowsOf(SparkSession session, Function<Step.Input, Dataset<Row>> frames) {
    Map<String, Dataset<Row>> bound = new HashMap<>();
    inputs.forEach((key, input) -> bound.put(key, frames.apply(input)));
    Object result =
        python
            .interpreter()
            .call(
                "frame",
                Json.object().put("function", declaration.path("function").asInt()),
                session,
                new DltHost(python, flow, session, bound),
                flow.location());
    Dataset<Row> rows = ((Dataset<?>) Objects.requireNonNull(result)).toDF();
    if (rows.isStreaming() != bound.values().stream().anyMatch(Dataset::isStreaming)) {
      throw new PipelineException(
          ErrorCode.PYTHON_FAILED,
          "The function reads a stream, but returns a batch.",
          "Read with spark.read what it does not stream.");
    }
    if (rows.isStreaming() && !isStream()) {
      throw unforeseen("returns a stream", "Return a stream whatever its inputs hold.");
    }
    if (isComplete
        && rows.queryExecution()
            .analyzed()
            .exists(plan -> plan instanceof EventTimeWatermark && plan.isStreaming())) {
      throw unforeseen(
          "has a watermark",
          "Call withWatermark whatever the columns are, before any use of them.");
    }
    return rows;
  }

  private static PipelineException unforeseen(String fact, String remedy) {
    return new PipelineException(
        ErrorCode.PYTHON_FAILED,
        "The function %s only for some columns or rows of its inputs, so the run planned for another kind of table."
            .formatted(fact),
        remedy);
  }
}
