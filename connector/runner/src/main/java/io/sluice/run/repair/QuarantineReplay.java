package io.sluice.run.repair;

import io.sluice.Sluice;
import io.sluice.api.WriteResult;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.options.WriteContext;
import io.sluice.options.WriteParser;
import io.sluice.pipeline.Lineage;
import io.sluice.pipeline.NodeSpec;
import io.sluice.run.source.Failures;
import io.sluice.run.state.RunState;
import io.sluice.run.update.Update;
import io.sluice.run.update.WriteOptions;
import io.sluice.spec.Mode;
import io.sluice.spec.ProvenanceOptions;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TableDirectory;
import io.sluice.write.WritePlanner;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Moves the rejects that now pass to their sinks. The sinks commit first and the quarantine last,
 * all under one transaction id, so that a crash leaves a row in both places until the next try.
 */
public record QuarantineReplay(Update update, NodeRejects rejects, ReplayJournal journal) {
  public QuarantineReplay(Update update, NodeRejects rejects) {
    this(update, rejects, ReplayJournal.of(update.pipeline(), rejects));
  }

  /**
   * Ends what an earlier replay of the node left undone, before anything else changes its sinks.
   */
  public static void finishEarlier(Update update, NodeSpec node) {
    if (ReplayJournal.mayBeAnyIn(update.pipeline())) {
      synchronized (update.replayTurn()) { // Flows share a journal.
        NodeRejects.of(update.sessionFor(node), node)
            .forEach(rejects -> new QuarantineReplay(update, rejects).resume());
      }
    }
  }

  /** The result counts the rows that moved as written, and those that stay as quarantined. */
  public WriteResult run(Dataset<Row> rows) {
    JudgedRejects.Tally tally;
    try {
      tally = journal.stage(JudgedRejects.of(rejects.kept(), rows)).tally();
    } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
      journal.discard();
      throw failure;
    }
    ReplayJournal.Entry entry =
        new ReplayJournal.Entry(
            update.state().nextTransaction("replay-" + rejects.node().name()),
            tally,
            tally.passing() == 0 ? List.of() : sinks());
    journal.write(entry);
    finish(entry);
    if (tally.misfits() > 0) {
      notice(
          "%d rows stay unjudged, because they have values in %s"
              .formatted(tally.misfits(), JudgedRejects.misfitColumns(rows)));
    }
    for (Map.Entry<String, Lineage> reader : update.pipeline().lineage().entrySet()) {
      if (tally.passing() > 0 && reader.getValue().handedOver().contains(rejects.node().name())) {
        notice(
            "'%1$s' takes only the rows of each run; 'run --refresh full --select %1$s' gives it these"
                .formatted(reader.getKey()));
      }
    }
    return new WriteResult(
        tally.rows(),
        tally.passing(),
        tally.rows() - tally.passing(),
        0,
        Sluice.lastResult(rejects.session()).orElseThrow().committer(),
        List.of());
  }

  /** Judgements that no sink has followed are forgotten, as the rules may have changed since. */
  private void resume() {
    if (update.state().isPending(rejects.write()) || !journal.isOpen()) {
      journal.discard();
      return;
    }
    ReplayJournal.Entry entry = journal.read();
    if (!entry.sinks().isEmpty() && !Set.copyOf(entry.sinks()).equals(Set.copyOf(sinks()))) {
      throw new PipelineException(
          ErrorCode.REPLAY_REFUSED,
          "An earlier replay of the node is unfinished, and its sinks have changed since.",
          "Undo that change until it has run once, or rebuild it with --refresh full.");
    }
    if (hasMovedNothing(entry)) {
      journal.discard();
    } else {
      finish(entry);
      notice("finished an earlier replay, which moved %d rows".formatted(entry.tally().passing()));
    }
  }

  private void finish(ReplayJournal.Entry begun) {
    ReplayJournal.Entry entry = begun;
    try {
      JudgedRejects judged = journal.staged(rejects.session());
      if (!entry.sinks().isEmpty()) {
        Map<String, String> options = ReplayOptions.of(rejects, entry.transaction());
        options.put(ProvenanceOptions.RUN_ID.key(), update.events().updateId());
        judged.passing().write().format("pipeline").options(options).save();
        entry = new ReplayJournal.Entry(entry.transaction(), entry.tally(), List.of());
        journal.write(entry);
      }
      keepTheRest(judged, entry);
    } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
      throw explain(failure, entry);
    }
    journal.discard();
  }

  /** Rows that were rejected since the verdict are left alone. */
  private void keepTheRest(JudgedRejects judged, ReplayJournal.Entry entry) {
    String condition = "%s <= %d".formatted(JudgedRejects.timeSql(), entry.tally().newest());
    judged
        .applyTo(rejects.rows().orElseThrow().where(condition))
        .write()
        .format("pipeline")
        .mode("overwrite")
        .options(rejects.options())
        .options(WriteOptions.naming(entry.transaction()))
        .option(ProvenanceOptions.RUN_ID.key(), update.events().updateId())
        .option(SinkOptions.REPLACE_WHERE.key(), condition)
        .save(rejects.path());
  }

  /** The sinks are asked, since a failure may come after a commit. */
  private boolean hasMovedNothing(ReplayJournal.Entry entry) {
    if (entry.sinks().isEmpty()) {
      return entry.tally().passing() == 0;
    }
    Map<String, String> options = ReplayOptions.of(rejects, entry.transaction());
    return !new WritePlanner(
            rejects.session(),
            WriteParser.parse(options, WriteContext.batch(Mode.APPEND), TableDirectory.NONE))
        .hasCommittedBefore();
  }

  /** A sink that refuses the rows must not hold up the node's runs. */
  private PipelineException explain(Exception failure, ReplayJournal.Entry entry) {
    PipelineException error =
        Failures.explain(failure, ErrorCode.QUERY_FAILED, "Remove the cause.");
    try {
      if (error.code() != ErrorCode.COMMIT_OUTCOME_UNKNOWN && hasMovedNothing(entry)) {
        journal.discard();
        return error;
      }
    } catch (PipelineException unreadable) {
      failure.addSuppressed(unreadable);
    }
    return new PipelineException(
        error.code(),
        error.problem() + " The replay is unfinished, and its rows may be in two places.",
        "Remove the cause; the node's next run or replay finishes it first, and 'run --refresh"
            + " full' discards it.",
        failure);
  }

  /** The same for all the flows into one table. */
  private List<String> sinks() {
    return rejects.write().sinks().stream()
        .filter(sink -> !sink.spec().isQuarantine())
        .map(sink -> RunState.placeOf(rejects.node(), sink))
        .toList();
  }

  private void notice(String text) {
    update.listener().noticed(rejects.node().name(), text);
  }
}
