package io.sluice.run.exec;

import io.sluice.catalyst.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.error.Location;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeWrite;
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

  WriteOptions optionsOf(NodeWrite write, boolean clears) {
    return new WriteOptions(write)
        .amongFlowsOf(update.pipeline())
        .refreshing(clears, update.settings().resetMode())
        .withMetadata(task.updatesMetadata());
  }
}
