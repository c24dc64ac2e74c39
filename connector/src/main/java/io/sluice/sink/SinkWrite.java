package io.sluice.sink;

import io.sluice.api.ExpectationResult;
import io.sluice.api.WriteResult;
import io.sluice.bridge.DeltaSnapshot;
import io.sluice.bridge.NewFile;
import io.sluice.error.PipelineException;
import io.sluice.quality.Rules;
import io.sluice.spec.SinkSpec;
import io.sluice.target.Change;
import io.sluice.target.CommitTurn;
import io.sluice.target.CommittedBy;
import io.sluice.target.DeltaTarget;
import io.sluice.target.FilePlan;
import io.sluice.target.StagedFiles;
import io.sluice.target.TargetInput;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructType;

/** One planned write: the work for its tasks, then its commits or its clean-up. */
public final class SinkWrite {
  private final DeltaTarget target;
  private final TargetWrite kept;
  private final Optional<QuarantineWrite> rejected;
  // Set when this write has no quarantine rule, but must clear what earlier ones rejected.
  private final Optional<Quarantine> toClear;
  private final TaskPlan tasks;

  SinkWrite(
      Request request,
      DeltaTarget target,
      DeltaSnapshot snapshot,
      Owner owner,
      StructType input,
      Scope scope) {
    SinkSpec spec = request.spec();
    Rules rules = Rules.compile(request.session(), target.refusals(), input, spec.expectations());
    this.target = target;
    this.kept =
        new TargetWrite(
            request,
            target,
            snapshot,
            owner,
            spec.isQuarantine() ? RejectedRows.input(input) : TargetInput.of(input),
            scope);
    boolean touchesQuarantine = spec.quarantinesRows() || scope instanceof Scope.Everything;
    Optional<Quarantine> quarantine =
        spec.quarantine()
            .filter(table -> touchesQuarantine)
            .map(table -> new Quarantine(request, table, target, owner));
    // In the target's types, so that it takes every later input that the target takes.
    this.rejected =
        quarantine
            .filter(table -> spec.quarantinesRows())
            .map(
                table ->
                    new QuarantineWrite(
                        request,
                        table,
                        RejectedRows.input(input).widenedTo(kept.staged().definition().schema()),
                        scope));
    this.toClear = quarantine.filter(table -> !spec.quarantinesRows());
    FilePlan forTarget = kept.staged().plan();
    this.tasks =
        spec.isQuarantine()
            ? new TaskPlan(forTarget.writeId(), rules, null, forTarget)
            : new TaskPlan(
                forTarget.writeId(),
                rules,
                forTarget,
                rejected.map(write -> write.staged().plan()).orElse(null));
  }

  public TaskPlan tasks() {
    return tasks;
  }

  /** Takes one report for each partition of the input, so a retried task counts once. */
  public WriteResult commit(List<TaskReport> reports) {
    List<NewFile> keptFiles = reports.stream().flatMap(report -> report.kept().stream()).toList();
    List<NewFile> rejectedFiles =
        reports.stream().flatMap(report -> report.rejected().stream()).toList();
    kept.staged().written(tasks.kept() == null ? rejectedFiles : keptFiles);
    rejected.ifPresent(write -> write.staged().written(rejectedFiles));

    long rowsIn = reports.stream().mapToLong(TaskReport::rowsIn).sum();
    long dropped = reports.stream().mapToLong(TaskReport::dropped).sum();
    List<ExpectationResult> expectations =
        tasks.rules().judge(rowsIn, reports.stream().map(TaskReport::tallies).toList());
    if (rowsIn != rowsOf(keptFiles) + rowsOf(rejectedFiles) + dropped) {
      throw new IllegalStateException(
          "The files of a write do not hold the rows that its tasks read");
    }
    Optional<CommittedBy> committer = commitTables();
    staged().forEach(StagedFiles::release);
    return committer
        .map(
            by ->
                new WriteResult(
                    rowsIn,
                    rowsOf(keptFiles),
                    rowsOf(rejectedFiles),
                    dropped,
                    by.label(),
                    expectations))
        .orElse(Sink.NOTHING);
  }

  /** Removes every file that no commit names or may name. */
  public void abort() {
    RunningTasks.stop(tasks.writeId());
    staged().forEach(StagedFiles::discard);
  }

  /**
   * Empty if a rival made this write a replay. The target commits last, so its marker means that
   * all is done.
   */
  private Optional<CommittedBy> commitTables() {
    try (CommitTurn turn = target.takeTurn()) {
      DeltaSnapshot snapshot = target.latest();
      Optional<Change> first = kept.change(snapshot);
      if (first.isEmpty()) {
        return Optional.empty();
      }
      CommittedBy quarantine =
          rejected
              .map(QuarantineWrite::commit)
              .or(() -> toClear.map(Quarantine::clear))
              .orElse(CommittedBy.NONE);
      try {
        CommittedBy committer =
            target.commit(
                snapshot,
                Optional.of(kept.staged()),
                latest -> latest.equals(snapshot) ? first : afterLostRace(latest));
        return Optional.of(committer)
            .filter(by -> by != CommittedBy.NONE || kept.staged().files().isEmpty());
      } catch (PipelineException failure) {
        throw quarantine == CommittedBy.NONE ? failure : afterQuarantine(failure);
      }
    }
  }

  /** The last write to commit the target must also be the last to have committed the quarantine. */
  private Optional<Change> afterLostRace(DeltaSnapshot latest) {
    Optional<Change> change = kept.change(latest);
    if (change.isPresent()) {
      rejected.ifPresent(QuarantineWrite::commitAgainIfCleared);
      toClear.ifPresent(Quarantine::clear);
    }
    return change;
  }

  private PipelineException afterQuarantine(PipelineException failure) {
    String quarantine =
        rejected
            .map(write -> write.staged().plan().refusals())
            .orElseGet(() -> toClear.orElseThrow().table().refusals())
            .target();
    return new PipelineException(
        failure.code(),
        failure.problem() + " The quarantine '%s' had already committed.".formatted(quarantine),
        failure.remedy()
            + " An append that is repeated without its txnAppId and txnVersion quarantines those"
            + " rows again.",
        failure);
  }

  private Stream<StagedFiles> staged() {
    return Stream.concat(Stream.of(kept.staged()), rejected.map(QuarantineWrite::staged).stream());
  }

  private static long rowsOf(List<NewFile> files) {
    return files.stream().mapToLong(NewFile::rows).sum();
  }
}
