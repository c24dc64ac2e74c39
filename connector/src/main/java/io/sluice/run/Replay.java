package io.sluice.run;

import io.sluice.Sluice;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.load.Frame;
import io.sluice.load.WriteParser;
import io.sluice.sink.KeptRejects;
import io.sluice.sink.Sink;
import io.sluice.spec.Mode;
import io.sluice.spec.NodeSink;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.NodeWrite;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TableDirectory;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Moves the rejects that now pass to their sinks. The sinks commit first and the quarantine last,
 * all under one transaction id, so that a crash leaves a row in both places until the next try.
 */
final class Replay {
  private final Update update;
  private final NodeRejects rejects;
  private final ReplayJournal journal;

  private Replay(Update update, NodeRejects rejects, ReplayJournal journal) {
    this.update = update;
    this.rejects = rejects;
    this.journal = journal;
  }

  /** The result counts the rows that moved as written, and those that stay as quarantined. */
  static WriteResult run(Update update, NodeRejects rejects, Dataset<Row> rows) {
    return new Replay(update, rejects, ReplayJournal.of(update.pipeline(), rejects.write().first()))
        .begin(rows);
  }

  /**
   * Ends what an earlier replay of the node left undone, before anything else changes its sinks. A
   * refresh makes that needless.
   */
  static void finishEarlier(Update update, NodeSpec node) {
    for (NodeWrite write : node.writes()) {
      for (NodeSink sink : write.sinks()) {
        ReplayJournal journal = ReplayJournal.of(update.pipeline(), sink);
        if (journal.isOpen()) {
          synchronized (update.replayTurn()) { // Flows share a journal.
            finishEarlier(update, node, write, journal);
          }
        }
      }
    }
  }

  private static void finishEarlier(
      Update update, NodeSpec node, NodeWrite write, ReplayJournal journal) {
    if (update.state().isPending(write)) {
      journal.discard();
    }
    if (!journal.isOpen()) {
      return;
    }
    ReplayJournal.Entry entry = journal.read();
    NodeRejects rejects =
        NodeRejects.of(NodeSessions.open(update.session(), update.pipeline(), node), node).stream()
            .filter(
                own ->
                    update.pipeline().names().shown(own.path()).equals(entry.quarantine())
                        && placesOf(own.write()).containsAll(entry.sinks()))
            .findFirst()
            .orElseThrow(
                () ->
                    new PipelineException(
                        ErrorCode.REPLAY_REFUSED,
                        "An earlier replay of %s is unfinished, and the node's sinks have changed since."
                            .formatted(entry.quarantine()),
                        "Undo that change until it has run once, or rebuild the node with --refresh"
                            + " full."));
    new Replay(update, rejects, journal).finish(entry, false);
    update
        .listener()
        .noticed(
            node.name(),
            "finished an earlier replay, which moved %d rows".formatted(entry.tally().passing()));
  }

  private static List<String> placesOf(NodeWrite write) {
    return write.sinks().stream()
        .filter(sink -> !sink.spec().isQuarantine())
        .map(ReplayJournal::placeOf)
        .toList();
  }

  private WriteResult begin(Dataset<Row> rows) {
    Verdicts.Tally tally;
    try {
      tally = journal.stage(Verdicts.of(rejects.kept(), rows)).tally();
    } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
      journal.discard();
      throw failure;
    }
    ReplayJournal.Entry entry =
        new ReplayJournal.Entry(
            update.pipeline().names().shown(rejects.path()),
            update.state().nextTransaction("replay-" + rejects.node().name()),
            tally,
            tally.passing() == 0 ? List.of() : placesOf(rejects.write()));
    journal.write(entry);
    String committer = finish(entry, true);
    if (tally.misfits() > 0) {
      notice(
          "%d rows stay unjudged, because they have values in %s"
              .formatted(tally.misfits(), KeptRejects.misfitColumns(rows.schema())));
    }
    update.pipeline().lineage().entrySet().stream()
        .filter(reader -> tally.passing() > 0)
        .filter(reader -> reader.getValue().handedOver().contains(rejects.node().name()))
        .forEach(
            reader ->
                notice(
                    "'%1$s' takes only the rows of each run; 'run --refresh full --select %1$s' gives it these"
                        .formatted(reader.getKey())));
    return new WriteResult(
        tally.rows(), tally.passing(), tally.rows() - tally.passing(), 0, committer, List.of());
  }

  /** Gives the committer of the last write. */
  private String finish(ReplayJournal.Entry begun, boolean isFirstTry) {
    Verdicts verdicts = journal.verdicts(rejects.session());
    ReplayJournal.Entry entry = begun;
    for (NodeSink sink : rejects.write().sinks()) {
      String place = ReplayJournal.placeOf(sink);
      if (entry.sinks().contains(place)) {
        deliver(verdicts, sink, entry, isFirstTry && entry.equals(begun));
        entry = entry.without(place);
        journal.write(entry);
      }
    }
    try {
      keepTheRest(verdicts, entry);
    } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
      if (entry.tally().passing() == 0) {
        journal.discard();
        throw failure;
      }
      throw unfinished(failure);
    }
    journal.discard();
    return Sluice.lastResult(rejects.session()).orElseThrow().committer();
  }

  private void deliver(
      Verdicts verdicts, NodeSink sink, ReplayJournal.Entry entry, boolean isFirstWrite) {
    Map<String, String> options = ReplayOptions.of(sink, entry.transaction());
    try {
      verdicts.passing().write().format("pipeline").mode("append").options(options).save();
    } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
      if (isFirstWrite && hasChangedNothing(options, failure)) {
        journal.discard(); // A sink that refuses the rows must not hold up the node's runs.
        throw failure;
      }
      throw unfinished(failure);
    }
  }

  /** The sink is asked, since a failure may come after its commit. */
  private boolean hasChangedNothing(Map<String, String> options, Exception failure) {
    try {
      return PipelineException.find(failure)
              .filter(error -> error.code() == ErrorCode.COMMIT_OUTCOME_UNKNOWN)
              .isEmpty()
          && new Sink(
                  rejects.session(),
                  WriteParser.parse(options, Frame.batch(Mode.APPEND), TableDirectory.NONE))
              .finishWithoutInput()
              .isEmpty();
    } catch (PipelineException unreadable) {
      failure.addSuppressed(unreadable);
      return false;
    }
  }

  /** Rows that were rejected since the verdict are left alone. */
  private void keepTheRest(Verdicts verdicts, ReplayJournal.Entry entry) {
    String judged = "%s <= %d".formatted(Verdicts.timeSql(), entry.tally().newest());
    if (rejects.rows().map(rows -> rows.where(judged).count()).orElse(0L) > entry.tally().rows()) {
      throw new PipelineException(
          ErrorCode.TARGET_CHANGED,
          "%s has gained rows that cannot be told from the judged ones."
              .formatted(entry.quarantine()),
          "Move them to another table.");
    }
    verdicts
        .staying()
        .write()
        .format("pipeline")
        .mode("overwrite")
        .options(rejects.options())
        .options(ReplayOptions.naming(entry.transaction()))
        .option(SinkOptions.REPLACE_WHERE.key(), judged)
        .save(rejects.path());
  }

  private static PipelineException unfinished(Exception failure) {
    PipelineException error =
        Failures.explain(failure, ErrorCode.COMMIT_FAILED, "Remove the cause.");
    return new PipelineException(
        error.code(),
        error.problem() + " The replay is unfinished, and its rows may be in two places.",
        error.remedy() + " The node's next run or replay finishes it.",
        failure);
  }

  private void notice(String text) {
    update.listener().noticed(rejects.node().name(), text);
  }
}
