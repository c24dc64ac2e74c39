package io.sluice.run.exec;

import io.sluice.catalyst.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.error.Location;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeWrite;
import io.sluice.provenance.InputsTag;
import io.sluice.provenance.QueryFingerprint;
import io.sluice.run.edit.Verdict;
import io.sluice.run.edit.WriteHistory;
import io.sluice.run.event.EventLog;
import io.sluice.run.state.InferredTypes;
import io.sluice.run.state.NodeFailure;
import io.sluice.run.step.Intervals;
import io.sluice.run.update.Update;
import io.sluice.run.update.WriteOptions;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** One node in one update, with what every way to run it needs. */
record NodeContext(Update update, NodeSpec node, NodeRun.Task task) {
  private static final String REMEDY =
      "Check the node's sources and steps, which run as the sink is written.";

  /** Gives a failure its place in the definition. */
  static <T> T at(Location location, Supplier<T> work) {
    return NodeFailure.at(location, ErrorCode.QUERY_FAILED, REMEDY, work);
  }

  /** As {@link Update#inTurn}. */
  <T> T inTurn(NodeWrite write, Function<Boolean, T> work) {
    return at(write.first().location(), () -> update.inTurn(write, work));
  }

  /** Over the node's rows, computed again. */
  void defineViews(SparkSession session) {
    defineViews(session, () -> frames(session, false).output(node, node.isStream()));
  }

  void defineViews(SparkSession session, Supplier<Dataset<Row>> rows) {
    new NodeViews(update.pipeline(), node).define(update.session(), session, rows);
  }

  Dataset<Row> compute(SparkSession session, NodeWrite write) {
    Dataset<Row> rows =
        Sessions.moved(
            compute(session, NodeFrames.Request.of(write.checkpoint(), node.isStream())), session);
    NodeChecks.check(update.pipeline(), node, rows);
    update.events().defined(node, rows.schema());
    if (!update.state().isPending(write)) {
      InferredTypes.notices(session, update.pipeline(), write, rows.schema())
          .forEach(text -> update.notice(node, text));
    }
    return Intervals.stored(node, rows, text -> update.notice(node, text));
  }

  /** With the task's changes to the request. */
  Dataset<Row> compute(SparkSession session, NodeFrames.Request request) {
    return frames(session, true).compute(node, task.inputs().apply(request));
  }

  private NodeFrames frames(SparkSession session, boolean mayStore) {
    return new NodeFrames(
        session,
        update.pipeline(),
        new NodeFrames.Reading(
            mayStore,
            text -> update.notice(node, text),
            task.ofRun(),
            OwnTables.emptied(session, update, node)));
  }

  /**
   * Stops the node if its rows do not fit what it has built, and otherwise readies its tables. The
   * run has judged it before, unless its query changed without an edit of its text.
   */
  Verdict admit(SparkSession session, NodeWrite write, QueryFingerprint query) {
    update.events().resolved(node, query);
    // Each write of a stream is a query of its own, and the event log follows the first.
    boolean isLogged = !node.isStream() || write.equals(node.writes().get(0));
    EventLog events = update.events();
    String name =
        node.name(); // The observer must not hold the session, which would never be freed.
    InputsTag.observe(session, isLogged ? inputs -> events.read(name, inputs) : inputs -> {});
    boolean keepsRows = update.settings().keepsRows();
    WriteHistory history =
        new WriteHistory(update.histories(), session, node, write, update.state().isPending(write));
    history.checkOwner();
    Verdict verdict = history.judge(query);
    verdict.check(keepsRows);
    if (task.updatesMetadata()) {
      verdict.unsetRemovedProperties();
    }
    verdict.notices().forEach(text -> update.notice(node, text));
    if (!verdict.changes(keepsRows).isEmpty()) {
      update.events().edited(node, verdict.changes(keepsRows));
    }
    return verdict;
  }

  WriteOptions optionsOf(NodeWrite write, boolean clears) {
    return new WriteOptions(write)
        .inRun(update.events().updateId())
        .amongFlowsOf(update.pipeline())
        .refreshing(clears, update.settings().resetMode())
        .withMetadata(task.updatesMetadata());
  }
}
