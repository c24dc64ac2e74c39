package io.sluice.run.command;

import io.sluice.Sluice;
import io.sluice.catalyst.Columns;
import io.sluice.definition.node.Availability;
import io.sluice.error.ErrorCode;
import io.sluice.options.WriteParser;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeView;
import io.sluice.pipeline.NodeWrite;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.provenance.QueryFingerprint;
import io.sluice.quality.RejectedRows;
import io.sluice.run.NodeOutcome;
import io.sluice.run.NodePlan;
import io.sluice.run.RunOptions;
import io.sluice.run.RunSettings;
import io.sluice.run.edit.Verdict;
import io.sluice.run.edit.WriteHistory;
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
import io.sluice.run.tables.Orphan;
import io.sluice.run.tables.Orphans;
import io.sluice.run.update.DuplicateGuard;
import io.sluice.run.update.WriteOptions;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TableDirectory;
import io.sluice.spec.TargetSpec;
import io.sluice.spec.WriteSpec;
import io.sluice.write.WritePlanner;
import io.sluice.write.checkpoint.StreamCheckpoint;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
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
  private final WriteHistory.Context histories;
  private final Orphans orphans;
  private final Map<String, StructType> tables = new HashMap<>();
  private final Map<String, Supplier<Dataset<Row>>> ofRun = new HashMap<>();
  private final Set<String> unresolved = new HashSet<>();

  private final Set<String> restarts = new HashSet<>();
  private final Map<String, NodeFailure> stops = new LinkedHashMap<>();

  public Planner(SparkSession session, PipelineSpec pipeline) {
    this(session, new WriteHistory.Context(pipeline, RunState.read(pipeline)));
  }

  private Planner(SparkSession session, WriteHistory.Context histories) {
    this(session, histories, new Orphans(session, histories.pipeline(), histories.state()));
  }

  Planner(SparkSession session, WriteHistory.Context histories, Orphans orphans) {
    this.session = session;
    this.pipeline = histories.pipeline();
    this.histories = histories;
    this.orphans = orphans;
  }

  public List<Orphan> orphans() {
    return orphans.list();
  }

  /** Of the nodes that were planned, those whose edits stop a run. */
  Map<String, NodeFailure> stops() {
    return stops;
  }

  /** The checkpoints that cannot serve their edited streams, whose rows the user keeps. */
  Set<String> restarts() {
    return restarts;
  }

  /** Judges what needs no query, and gives the node's writes beside their histories. */
  Collection<WriteHistory> glance(NodeSpec node, boolean isRefresh, RunSettings settings) {
    try {
      PlannedNode planned =
          new PlannedNode(node, isRefresh, settings, new HashSet<>(), new HashSet<>());
      if (planned.writes.values().stream().anyMatch(WriteHistory::mayHaveChanged)) {
        planned.judgeWithoutQuery();
      } else {
        planned.writes.forEach((write, history) -> planned.stopping(write, history::checkOwner));
      }
      return planned.writes.values();
    } catch (NodeFailure failure) {
      return List.of(); // A stop is noted, and with anything else the node fails in its turn.
    }
  }

  /** In the order of the run. Refuses what the run as a whole would. */
  public List<NodePlan> plan(RunOptions options) {
    RunSettings settings = RunSettings.of(options);
    Set<String> selected = Selection.runnable(pipeline, options);
    Agenda agenda = Agenda.of(pipeline, histories.state(), selected, settings.isFullRefresh());
    Availability.check(pipeline, agenda.nodes());
    agenda.checkAllowed(session, pipeline);
    return agenda.nodes().stream()
        .map(name -> plan(pipeline.node(name), agenda.refreshOf(name), settings))
        .toList();
  }

  NodePlan plan(NodeSpec node, Optional<String> refresh, RunSettings settings) {
    Set<String> notices = new LinkedHashSet<>();
    Set<String> changes = new LinkedHashSet<>();
    Optional<StructType> columns = Optional.empty();
    Optional<NodeOutcome.Failed> failure = Optional.empty();
    Optional<String> above =
        pipeline.graph().upstreamOf(node.name()).stream().filter(unresolved::contains).findFirst();
    try {
      PlannedNode planned = new PlannedNode(node, refresh.isPresent(), settings, notices, changes);
      if (above.isPresent()) {
        planned.judgeWithoutQuery();
        notices.add("its columns are unknown until those of %s are".formatted(above.get()));
      } else {
        columns = Optional.of(planned.resolve());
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
        failure,
        hidden(changes));
  }

  private List<String> hidden(Collection<String> texts) {
    return texts.stream().map(text -> Failures.hide(text, pipeline.secrets())).toList();
  }

  /** One node while it is planned. */
  private final class PlannedNode {
    private final NodeSpec node;
    private final boolean isRefresh;
    private final RunSettings settings;
    private final Set<String> notices;
    private final Set<String> changes;
    private final SparkSession own;
    private final Map<NodeWrite, WriteHistory> writes = new LinkedHashMap<>();

    PlannedNode(
        NodeSpec node,
        boolean isRefresh,
        RunSettings settings,
        Set<String> notices,
        Set<String> changes) {
      this.node = node;
      this.isRefresh = isRefresh;
      this.settings = settings;
      this.notices = notices;
      this.changes = changes;
      Optional<NodeFailure> readsOrphan = orphans.refusalOf(node, isRefresh);
      if (readsOrphan.isPresent()) {
        stops.put(node.name(), readsOrphan.get());
        throw readsOrphan.get();
      }
      this.own =
          NodeFailure.at(
              node.location(),
              ErrorCode.OPTION_INVALID,
              "Correct the configuration.",
              () -> NodeSessions.open(session, pipeline, node));
      NodeSessions.markPlanning(own);
      for (NodeWrite write : node.writes()) {
        writes.put(
            write, atSink(write, () -> new WriteHistory(histories, own, node, write, isRefresh)));
      }
    }

    void judgeWithoutQuery() {
      writes.forEach(
          (write, history) -> {
            stopping(write, history::checkOwner);
            accept(write, history.judge());
            if (!isRefresh && !settings.keepsRows()) {
              stopping(
                  write,
                  () -> new DuplicateGuard(own, pipeline, histories.state()).check(node, write));
            }
          });
    }

    StructType resolve() {
      judgeWithoutQuery();
      Dataset<Row> rows;
      try {
        rows = compute(!isRefresh); // A refresh forgets what the sources have stored.
      } catch (NodeFailure failure) {
        if (node.isStream() && !isRefresh) {
          judgeWithOtherSources();
        }
        throw failure;
      }
      StructType input = rows.schema();
      NodeChecks.checkNames(pipeline, node, input);
      if (node.handsRowsOver()) {
        ofRun.put(node.name(), () -> session.createDataFrame(List.<Row>of(), input));
      }
      QueryFingerprint query = QueryFingerprint.of(rows);
      writes.forEach(
          (write, history) -> {
            Verdict verdict = atSink(write, () -> history.judge(query));
            accept(write, verdict);
            verdict.notices().stream()
                .filter(text -> !changes.contains(text))
                .forEach(notices::add);
            expect(write, input, check(write, verdict, input));
          });
      return node.primarySink().map(sink -> tables.get(sink.spec().target().path())).orElse(input);
    }

    /** The checkpoint has the schema of the earlier files, which a query of others need not fit. */
    private void judgeWithOtherSources() {
      QueryFingerprint query;
      try {
        query = QueryFingerprint.of(compute(false));
      } catch (NodeFailure | NoRowsYet failsAnyway) {
        return;
      }
      writes.forEach((write, history) -> accept(write, atSink(write, () -> history.judge(query))));
    }

    private Dataset<Row> compute(boolean withCheckpoint) {
      NodeFrames.Request request =
          withCheckpoint
              ? NodeFrames.Request.of(node, node.isStream())
              : NodeFrames.Request.of(Optional.empty(), node.isStream());
      NodeFrames frames =
          new NodeFrames(own, pipeline, new NodeFrames.Reading(false, notices::add, ofRun, tables));
      return Intervals.stored(node, frames.compute(node, request), notices::add);
    }

    private void accept(NodeWrite write, Verdict verdict) {
      changes.addAll(verdict.changes(settings.keepsRows()));
      stopping(write, () -> verdict.check(settings.keepsRows()));
      if (verdict.restarts()) {
        write.checkpoint().ifPresent(restarts::add);
      }
    }

    /** Gives the columns that the first sink will have. */
    private StructType check(NodeWrite write, Verdict verdict, StructType input) {
      if (verdict.removesStoredOption()) {
        return input; // The connector would still apply it.
      }
      WriteOptions options =
          new WriteOptions(write)
              .amongFlowsOf(pipeline)
              .refreshing(isRefresh, settings.resetMode());
      try {
        if (write.checkpoint().isPresent() && !isRefresh && !verdict.restarts()) {
          atSink(write, () -> checkSinksOf(write.checkpoint().get(), options.toMap()));
        }
        return atSink(write, () -> Sluice.sink(own, options.toMap()).check(input));
      } catch (NodeFailure failure) {
        Optional<NodeFailure> stop = isRefresh ? Optional.empty() : verdict.asStop(failure.error());
        stop.ifPresent(refusal -> stops.put(node.name(), refusal));
        throw stop.orElse(failure);
      }
    }

    /** A sink that is added to a stream would lack its earlier batches. */
    private WriteSpec checkSinksOf(String checkpoint, Map<String, String> options) {
      WriteSpec spec =
          WriteParser.parse(options, WriteParser.streamFor(options), TableDirectory.NONE);
      new StreamCheckpoint(own, spec, checkpoint).check(new WritePlanner(own, spec));
      return spec;
    }

    private void stopping(NodeWrite write, Runnable check) {
      try {
        NodeFailure.run(
            write.first().location(), ErrorCode.STORAGE_FAILED, "Check this sink.", check);
      } catch (NodeFailure stop) {
        if (!Set.of(ErrorCode.STORAGE_FAILED, ErrorCode.FORMAT_NEWER)
            .contains(stop.error().code())) {
          stops.put(node.name(), stop);
        }
        throw stop;
      }
    }
  }

  private static <T> T atSink(NodeWrite write, Supplier<T> work) {
    return NodeFailure.at(
        write.first().location(), ErrorCode.QUERY_FAILED, "Check this sink.", work);
  }

  /** So that the nodes below are planned on the columns that the write will leave. */
  private void expect(NodeWrite write, StructType input, StructType stored) {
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
