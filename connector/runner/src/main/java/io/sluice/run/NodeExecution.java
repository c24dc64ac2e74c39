package io.sluice.run;

import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.ingest.read.NoRowsYet;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.SourceSpec;
import io.sluice.pipeline.Step;
import io.sluice.quality.RejectedRows;
import io.sluice.quality.RuleFilters;
import io.sluice.run.exec.ExecutedRows;
import io.sluice.run.exec.NodeFrames;
import io.sluice.run.exec.NodeRun;
import io.sluice.run.state.NodeFailure;
import io.sluice.run.state.NodeSessions;
import io.sluice.run.step.DiscardingWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * One node that is about to be run alone, as from a notebook or a test. Set what differs, then
 * {@link #execute}.
 */
public final class NodeExecution {
  private final Map<Step.Input, Dataset<Row>> named = new HashMap<>();
  private final Pipeline pipeline;
  private final NodeSpec node;
  private boolean appliesTransformer = true;
  private boolean writesSinks = true;
  private boolean isFullRefresh;
  private boolean updatesMetadata = true;

  /**
   * What a node gave. Its frames are plans, which read the sources again when they are used.
   *
   * @param stage the rows before the rules
   * @param output those that pass them
   * @param quarantine those that break a quarantine rule, with {@code _failed_expectations}
   * @param writes with no sink written, what the rules of a batch would have done
   */
  public record Output(
      Dataset<Row> stage,
      Dataset<Row> output,
      Dataset<Row> quarantine,
      List<WriteResult> writes,
      boolean isStored) {}

  NodeExecution(Pipeline pipeline, NodeSpec node) {
    this.pipeline = pipeline;
    this.node = node;
  }

  /** Without it, the node's rows are those of its first source. */
  public NodeExecution applyTransformer(boolean applies) {
    appliesTransformer = applies;
    return this;
  }

  /** Without it nothing is stored, and nodes that are executed later read this one's output. */
  public NodeExecution writeSinks(boolean writes) {
    writesSinks = writes;
    return this;
  }

  /** The next run then rebuilds the streams below. */
  public NodeExecution fullRefresh(boolean refreshes) {
    isFullRefresh = refreshes;
    return this;
  }

  /** Without it, the sinks' {@code metadata} is not applied. */
  public NodeExecution updateTablesMetadata(boolean updates) {
    updatesMetadata = updates;
    return this;
  }

  /**
   * Frames in place of the node's inputs, under {@code df}, {@code sources.<name>} or {@code
   * nodes.<name>}.
   */
  public NodeExecution namedDfs(Map<String, Dataset<Row>> frames) {
    Map<String, Step.Input> inputs = new TreeMap<>();
    inputsOfNode()
        .forEach(input -> inputs.put(input.placeholder().replaceAll("^\\{|}$", ""), input));
    frames.forEach(
        (name, rows) -> {
          Step.Input input = inputs.get(name);
          if (input == null) {
            throw new PipelineException(
                ErrorCode.OPTION_INVALID,
                "Node '%s' has no input named '%s'.".formatted(node.name(), name),
                "Its inputs are %s.".formatted(String.join(", ", inputs.keySet())));
          }
          named.put(input, rows);
        });
    return this;
  }

  /**
   * Runs the node.
   *
   * @throws PipelineException if the node fails, with its file and line
   */
  public Output execute() {
    if (isFullRefresh && !writesSinks) {
      throw new PipelineException(
          ErrorCode.OPTION_CONFLICT,
          "A full refresh replaces the sinks' rows, but no sink is to be written.",
          "Set only one of the two.");
    }
    NodeRun.Task task = task(isFullRefresh);
    List<WriteResult> writes = writesSinks ? write() : List.of();
    SparkSession session = NodeSessions.open(pipeline.session(), pipeline.spec(), node);
    try {
      Output output =
          NodeFailure.at(
              node.location(),
              ErrorCode.QUERY_FAILED,
              "Check the node's sources, steps and rules.",
              () -> compute(session, task, writes));
      pipeline.executed().put(node.name(), output);
      return output;
    } catch (NodeFailure failure) {
      NodeOutcome.Failed failed = failure.outcome(node.name(), List.of(), pipeline.spec());
      throw located(failed.location(), failed.error());
    } catch (NoRowsYet none) {
      throw located(
          node.location().toString(),
          new PipelineException(
              ErrorCode.SOURCE_FAILED,
              "It has no columns yet: %s.".formatted(none.getMessage()),
              "Give the source a file, or a schema."));
    }
  }

  private Output compute(SparkSession session, NodeRun.Task task, List<WriteResult> writes) {
    NodeFrames.Reading reading =
        new NodeFrames.Reading(false, notice -> {}, task.ofRun(), Map.of());
    NodeFrames.Request request = task.inputs().apply(NodeFrames.Request.of(node, node.isStream()));
    Dataset<Row> stage = new NodeFrames(session, pipeline.spec(), reading).compute(node, request);
    RuleFilters rules = new RuleFilters(stage, node.rules(), Refusals.reading(node.name()));
    return new Output(
        stage,
        rules.passing(),
        rules.quarantined(RejectedRows.FAILED_RULES),
        writesSinks ? writes : DiscardingWriter.judge(node, stage).stream().toList(),
        writesSinks);
  }

  private List<WriteResult> write() {
    RunOptions options =
        isFullRefresh ? RunOptions.defaults().fullRefresh() : RunOptions.defaults();
    NodeOutcome outcome = pipeline.withRunner(runner -> runner.execute(node, options, this::task));
    if (outcome instanceof NodeOutcome.Failed failed) {
      throw located(failed.location(), failed.error());
    }
    if (outcome instanceof NodeOutcome.Stopped) {
      throw located(
          node.location().toString(),
          new PipelineException(ErrorCode.QUERY_FAILED, "It was stopped.", "Execute it again."));
    }
    return outcome.writes();
  }

  private NodeRun.Task task(boolean isRefreshed) {
    Map<Step.Input, Dataset<Row>> given = new HashMap<>();
    Map<String, Supplier<Dataset<Row>>> ofRun = new HashMap<>();
    for (Map.Entry<String, Output> executed : pipeline.executed().entrySet()) {
      String name = executed.getKey();
      Output earlier = executed.getValue();
      boolean isStreamed =
          node.sources().stream()
              .anyMatch(
                  source ->
                      source.isStream()
                          && source.origin() instanceof SourceSpec.NodeOutput other
                          && other.node().equals(name));
      if (!earlier.isStored() && earlier.output().isStreaming() == isStreamed) {
        given.put(new Step.Node(name), earlier.output());
      } else if (pipeline.spec().lineageOf(node.name()).handedOver().contains(name)
          && !isRefreshed) {
        if (earlier.isStored()) {
          ExecutedRows.of(pipeline.session(), pipeline.spec(), name)
              .ifPresent(rows -> ofRun.put(name, rows));
        } else {
          ofRun.put(name, earlier::output);
        }
      }
    }
    given.putAll(named);
    // Rows that it has missed are for the node as it is defined.
    boolean catchesUp = !isRefreshed && given.isEmpty() && appliesTransformer;
    return new NodeRun.Task(
        Set.of(),
        catchesUp ? pipeline.spec().lineageOf(node.name()).handedOver() : Set.of(),
        ofRun,
        Optional.empty(),
        request ->
            new NodeFrames.Request(request.asStream(), request.state(), given, appliesTransformer),
        updatesMetadata);
  }

  private List<Step.Input> inputsOfNode() {
    List<Step.Input> inputs = new ArrayList<>(List.of(new Step.Previous()));
    for (SourceSpec source : node.sources()) {
      source.name().map(Step.Source::new).ifPresent(inputs::add);
      if (source.origin() instanceof SourceSpec.NodeOutput other) {
        inputs.add(new Step.Node(other.node()));
      }
    }
    node.steps().forEach(step -> inputs.addAll(step.inputs()));
    return inputs;
  }

  private PipelineException located(String location, PipelineException error) {
    return new PipelineException(
        error.code(),
        "%s: node '%s' failed: %s".formatted(location, node.name(), error.problem()),
        error.remedy(),
        error.getCause());
  }
}
