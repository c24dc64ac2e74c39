package io.sluice.run.command;

import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.quality.RejectedRows;
import io.sluice.run.NodeOutcome;
import io.sluice.run.RunOptions;
import io.sluice.run.RunSettings;
import io.sluice.run.exec.Agenda;
import io.sluice.run.exec.Scheduler;
import io.sluice.run.exec.Selection;
import io.sluice.run.repair.JudgedRejects;
import io.sluice.run.repair.NodeRejects;
import io.sluice.run.repair.QuarantineReplay;
import io.sluice.run.repair.ReplayJournal;
import io.sluice.run.repair.ReplayLimits;
import io.sluice.run.source.Failures;
import io.sluice.run.state.NodeSessions;
import io.sluice.run.state.RunState;
import io.sluice.run.update.Update;
import io.sluice.spec.BuiltInWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;

/** The rejects of a pipeline's nodes. */
public record Quarantines(SparkSession session, PipelineSpec pipeline) {

  /**
   * The rejects in one place.
   *
   * @param nodes several if they are flows into one table
   * @param rows a row that breaks two rules counts once here
   * @param byRule sorted by name
   * @param passing for a preview, how many more would leave
   */
  public record Count(
      List<String> nodes, String table, long rows, Map<String, Long> byRule, long passing) {}

  /** Plumber keeps its rejects in tables of another layout, and recycles them in its own way. */
  public static boolean hasDeadLetters(PipelineSpec pipeline) {
    return pipeline.nodes().stream()
        .flatMap(node -> node.sinks().stream())
        .flatMap(sink -> sink.spec().customWriter().stream())
        .anyMatch(
            writer -> writer.is(BuiltInWriter.DEAD_LETTERS) || writer.is(BuiltInWriter.OUTBOX));
  }

  /** Those that the selected nodes have now. */
  public List<Count> list(RunOptions options) {
    return counts(options, (fellows, rows) -> count(fellows, rows, 0));
  }

  /** Those that a replay would leave. It writes nothing. */
  public List<Count> preview(RunOptions options) {
    RunState state = RunState.read(pipeline);
    return counts(
        options,
        (fellows, rows) -> {
          NodeRejects first = fellows.get(0);
          new ReplayLimits(pipeline, state, first).check(fellows);
          if (ReplayJournal.of(pipeline, first).isOpen()) {
            throw new PipelineException(
                ErrorCode.REPLAY_REFUSED,
                "An earlier replay of '%s' is unfinished, so some of its rejects may have moved."
                    .formatted(first.node().name()),
                "Run or replay the node, which finishes it.");
          }
          JudgedRejects judged = JudgedRejects.of(first.kept(), rows);
          return count(fellows, judged.staying(), judged.tally().passing());
        });
  }

  /** One outcome for each selected node that has a quarantine, and for only one of some flows. */
  List<NodeOutcome> replay(Update update) {
    Map<String, List<List<NodeRejects>>> byNode = new LinkedHashMap<>();
    for (List<NodeRejects> fellows : find(update.settings())) {
      byNode.computeIfAbsent(fellows.get(0).node().name(), first -> new ArrayList<>()).add(fellows);
    }
    List<String> nodes = List.copyOf(byNode.keySet());
    update.listener().planned(nodes);
    update.events().reached("RUNNING", null);
    return Scheduler.run(
        update,
        nodes,
        name -> replay(update, pipeline.node(name), Objects.requireNonNull(byNode.get(name))));
  }

  private NodeOutcome replay(Update update, NodeSpec node, List<List<NodeRejects>> places) {
    update.listener().started(node.name(), Optional.empty());
    return update.once(
        node,
        ErrorCode.QUERY_FAILED,
        "Remove the cause and replay again.",
        results -> {
          QuarantineReplay.finishEarlier(update, node);
          places.forEach(fellows -> results.add(replay(update, fellows)));
        });
  }

  private WriteResult replay(Update update, List<NodeRejects> fellows) {
    NodeRejects own = fellows.get(0);
    Optional<Dataset<Row>> rows = own.rows().filter(all -> !all.isEmpty());
    if (rows.isEmpty()) {
      return WriteResult.NOTHING;
    }
    new ReplayLimits(pipeline, update.state(), own).check(fellows);
    return new QuarantineReplay(update, own).run(rows.get());
  }

  private List<Count> counts(
      RunOptions options, BiFunction<List<NodeRejects>, Dataset<Row>, Count> count) {
    try {
      List<Count> counts = new ArrayList<>();
      for (List<NodeRejects> fellows : find(RunSettings.of(options))) {
        Optional<Dataset<Row>> stored = fellows.get(0).rows().filter(rows -> !rows.isEmpty());
        stored.ifPresent(rows -> counts.add(count.apply(fellows, rows)));
      }
      return counts;
    } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
      throw Failures.shown(failure, "Remove the cause and try again.", pipeline);
    }
  }

  /** For each place, the writes whose rejects lie there, a selected one first. */
  private List<List<NodeRejects>> find(RunSettings settings) {
    Set<String> selected = Selection.of(pipeline, settings);
    Map<String, Set<String>> flows = Agenda.fellowFlows(pipeline);
    Set<String> names = new LinkedHashSet<>(pipeline.graph().order());
    names.retainAll(selected);
    selected.forEach(name -> names.addAll(flows.getOrDefault(name, Set.of())));
    Map<String, List<NodeRejects>> places = new LinkedHashMap<>();
    for (String name : names) {
      NodeSpec node = pipeline.node(name);
      for (NodeRejects rejects : NodeRejects.of(NodeSessions.open(session, pipeline, node), node)) {
        places.computeIfAbsent(rejects.identity(), first -> new ArrayList<>()).add(rejects);
      }
    }
    // A flow without such a rule would let all the others' rejects pass.
    Comparator<NodeRejects> judgeFirst =
        Comparator.<NodeRejects, Boolean>comparing(own -> !selected.contains(own.node().name()))
            .thenComparing(own -> !own.quarantinesRows());
    return places.values().stream()
        .map(fellows -> fellows.stream().sorted(judgeFirst).toList())
        .filter(fellows -> selected.contains(fellows.get(0).node().name()))
        .toList();
  }

  private Count count(List<NodeRejects> fellows, Dataset<Row> rows, long passing) {
    Column reasons = functions.col(RejectedRows.FAILED_RULES);
    if (rows.schema().apply(RejectedRows.FAILED_RULES).dataType() instanceof StringType) {
      reasons = functions.from_json(reasons, DataTypes.createArrayType(DataTypes.StringType));
    }
    Map<String, Long> byRule = new TreeMap<>();
    long total = 0;
    for (Row group : rows.groupBy(reasons).count().collectAsList()) {
      total += group.getLong(1);
      for (Object rule : group.isNullAt(0) ? List.of() : group.getList(0)) {
        byRule.merge(String.valueOf(rule), group.getLong(1), Long::sum);
      }
    }
    return new Count(
        fellows.stream().map(fellow -> fellow.node().name()).distinct().toList(),
        pipeline.names().shown(fellows.get(0).path()),
        total,
        byRule,
        passing);
  }
}
