package io.sluice.run.command;

import io.sluice.Sluice;
import io.sluice.catalyst.Columns;
import io.sluice.definition.node.Availability;
import io.sluice.error.ErrorCode;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeView;
import io.sluice.pipeline.NodeWrite;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.quality.RejectedRows;
import io.sluice.run.NodeOutcome;
import io.sluice.run.NodePlan;
import io.sluice.run.RunOptions;
import io.sluice.run.RunSettings;
import io.sluice.run.exec.Agenda;
import io.sluice.run.exec.NodeChecks;
import io.sluice.run.exec.NodeFrames;
import io.sluice.run.exec.Selection;
import io.sluice.run.source.Failures;
import io.sluice.run.source.NoRowsYet;
import io.sluice.run.state.NodeFailure;
import io.sluice.run.state.NodeSessions;
import io.sluice.run.state.RunState;
import io.sluice.run.step.DiscardingWriter;
import io.sluice.run.step.Intervals;
import io.sluice.run.update.DuplicateGuard;
import io.sluice.run.update.WriteOptions;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TargetSpec;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Resolves every query, rule and schema of a run, and writes nothing. */
public final class Planner {

  private final SparkSession session;
  private final PipelineSpec pipeline;
  private final RunState state;
  private final Map<String, StructType> tables = new HashMap<>();
  private final Map<String, Supplier<Dataset<Row>>> ofRun = new HashMap<>();
  private final Set<String> unresolved = new HashSet<>();

  public Planner(SparkSession session, PipelineSpec pipeline) {
    this.session = session;
    this.pipeline = pipeline;
    this.state = RunState.read(pipeline);
  }

  /** In the order of the run. Refuses what the run as a whole would. */
  public List<NodePlan> plan(RunOptions options) {
    RunSettings settings = RunSettings.of(options);
    Set<String> selected = Selection.runnable(pipeline, options);
    Agenda agenda = Agenda.of(pipeline, state, selected, settings.isFullRefresh());
    Availability.check(pipeline, agenda.nodes());
    agenda.checkAllowed(session, pipeline);
    return agenda.nodes().stream()
        .map(name -> plan(pipeline.node(name), agenda.refreshOf(name), settings))
        .toList();
  }

  private NodePlan plan(NodeSpec node, Optional<String> refresh, RunSettings settings) {
    Set<String> notices = new LinkedHashSet<>();
    Optional<StructType> columns = Optional.empty();
    Optional<NodeOutcome.Failed> failure = Optional.empty();
    Optional<String> above =
        pipeline.graph().upstreamOf(node.name()).stream().filter(unresolved::contains).findFirst();
    try {
      if (above.isPresent()) {
        notices.add("its columns are unknown until those of %s are".formatted(above.get()));
      } else {
        columns = Optional.of(resolve(node, refresh.isPresent(), settings, notices::add));
      }
    } catch (NoRowsYet none) {
      notices.add(String.valueOf(none.getMessage()));
    } catch (NodeFailure refused) {
      failure = Optional.of(refused.outcome(node.name(), List.of(), pipeline.secrets()));
    }
    if (columns.isEmpty()) {
      unresolved.add(node.name());
    }
    return new NodePlan(
        node.name(),
        node.isStream(),
        hidden(pipeline.lineageOf(node.name()).inputs()),
        hidden(sinksOf(node)),
        refresh,
        columns,
        hidden(notices),
        failure);
  }

  private List<String> hidden(Collection<String> texts) {
    return texts.stream().map(text -> Failures.hide(text, pipeline.secrets())).toList();
  }

  private StructType resolve(
      NodeSpec node, boolean isRefresh, RunSettings settings, Consumer<String> notices) {
    SparkSession own =
        NodeFailure.at(
            node.location(),
            ErrorCode.OPTION_INVALID,
            "Correct the configuration.",
            () -> NodeSessions.open(session, pipeline, node));
    NodeSessions.markPlanning(own);
    // A refresh forgets what the sources have stored.
    NodeFrames.Request request =
        isRefresh
            ? NodeFrames.Request.of(Optional.empty(), node.isStream())
            : NodeFrames.Request.of(node, node.isStream());
    NodeFrames frames =
        new NodeFrames(own, pipeline, new NodeFrames.Reading(false, notices, ofRun, tables));
    StructType input = Intervals.stored(node, frames.compute(node, request), notices).schema();
    NodeChecks.checkNames(pipeline, node, input);
    if (node.handsRowsOver()) {
      ofRun.put(node.name(), () -> session.createDataFrame(List.<Row>of(), input));
    }
    for (NodeWrite write : node.writes()) {
      if (!isRefresh && !settings.keepsRows()) {
        NodeFailure.run(
            write.first().location(),
            ErrorCode.STORAGE_FAILED,
            "Check this sink's checkpoint.",
            () -> new DuplicateGuard(own, pipeline, state).check(node, write));
      }
      WriteOptions options =
          new WriteOptions(write)
              .amongFlowsOf(pipeline)
              .refreshing(isRefresh, settings.resetMode());
      StructType stored =
          NodeFailure.at(
              write.first().location(),
              ErrorCode.QUERY_FAILED,
              "Check this sink.",
              () -> Sluice.sink(own, options.toMap()).check(input));
      for (NodeSink sink : write.sinks()) {
        for (TargetSpec target : sink.targets()) {
          boolean takesRejects = sink.spec().isQuarantine() || !target.equals(sink.spec().target());
          tables.merge(
              target.path(),
              takesRejects
                  ? RejectedRows.columnsOf(input)
                  : sink.equals(write.first()) ? stored : input,
              Planner::union);
        }
      }
    }
    return node.primarySink().map(sink -> tables.get(sink.spec().target().path())).orElse(input);
  }

  private List<String> sinksOf(NodeSpec node) {
    List<String> sinks = new ArrayList<>();
    for (NodeSink sink : node.sinks()) {
      SinkSpec spec = sink.spec();
      if (!DiscardingWriter.isAt(sink)) {
        sinks.add(
            "%s (%s%s%s)"
                .formatted(
                    pipeline.names().shown(spec.target().path()),
                    spec.merge().isPresent() ? "merge" : spec.mode().label(),
                    spec.isQuarantine() ? ", quarantine" : "",
                    spec.sharing().name().map(", as %s"::formatted).orElse("")));
      }
      spec.usedQuarantine()
          .ifPresent(table -> sinks.add(pipeline.names().shown(table.path()) + " (quarantine)"));
    }
    for (NodeView view : node.views()) {
      sinks.add(
          view instanceof NodeView.Stored stored
              ? pipeline.names().shown(stored.path()) + " (stored view)"
              : "live.%s (view)".formatted(((NodeView.Virtual) view).name()));
    }
    return sinks;
  }

  /** Each writer of a shared table may add columns. */
  private static StructType union(StructType first, StructType second) {
    List<StructField> fields = new ArrayList<>(List.of(first.fields()));
    for (StructField field : second.fields()) {
      if (Stream.of(first.fieldNames()).noneMatch(field.name()::equalsIgnoreCase)) {
        fields.add(field);
      }
    }
    return Columns.schemaOf(fields);
  }
}
