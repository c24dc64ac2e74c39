package io.sluice.run.exec;

import io.sluice.api.WriteResult;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeWrite;
import io.sluice.provenance.QueryFingerprint;
import io.sluice.provenance.resume.BatchInput;
import io.sluice.provenance.resume.InputMark;
import io.sluice.provenance.resume.Remainder;
import io.sluice.run.resume.BegunBatch;
import io.sluice.run.resume.UnfinishedWork;
import io.sluice.run.state.NodeFailure;
import io.sluice.spec.MergeSpec;
import io.sluice.spec.TransactionId;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Computes a node's rows once, and gives them to each of its writes. One that adds to its rows
 * first completes what an unfinished run began, and leaves out what that has committed.
 */
final class BatchStrategy extends NodeStrategy {
  private final UnfinishedWork unfinished;
  private final Intake intake;
  private Intake.@Nullable Portion portion;
  private @Nullable BatchWrites writes;

  /** The transaction for the portion's own rows, once it is begun. */
  private @Nullable TransactionId own;

  private boolean isThrough;

  BatchStrategy(NodeContext context) {
    super(context);
    this.unfinished = update.unfinished();
    this.intake = new Intake(context);
  }

  @Override
  boolean attempt(SparkSession session) {
    while (!isThrough) {
      try {
        isThrough = goOn(session);
      } catch (NodeFailure failure) {
        boolean isKept = accumulates() && portion != null && !portion.deliveries().isEmpty();
        throw isKept ? Remedies.ofHandedRows(update, node, failure) : failure;
      }
      own = null;
      if (!isThrough && update.stop().isRaised()) {
        return false;
      }
    }
    (portion == null ? context : portion.context()).defineViews(session);
    return true;
  }

  @Override
  boolean mayRecompute() {
    return writes == null || !writes.isHalfway();
  }

  /** One that appends would add its whole input again. */
  @Override
  boolean isRepeatable() {
    return node.sinks().stream()
        .allMatch(sink -> sink.replacesRows() || sink.spec().merge().isPresent());
  }

  /** With one portion of its input. True if that was the last. */
  private boolean goOn(SparkSession session) {
    if (writes != null && writes.isHalfway() && portion != null) {
      BatchCommits.settle(update, node);
      writes.run(this::add);
      return own != null && portion.isLast();
    }
    writes = null;
    if (accumulates()) {
      return addPortion(session);
    }
    portion = intake.latest();
    // The source of what was written once may be long gone.
    if (!node.writes().stream().allMatch(update.state()::isOver)) {
      Dataset<Row> rows = portion.context().compute(session, node.writes().get(0));
      own = update.transactionOf(node.name());
      replace(rows, QueryFingerprint.of(rows), own, node.writes());
    }
    return true;
  }

  private boolean accumulates() {
    return node.sinks().stream().anyMatch(sink -> sink.accumulates() && !sink.once());
  }

  private boolean addPortion(SparkSession session) {
    BatchCommits.settle(update, node);
    unfinished.enlist(node.name(), context.task().readers());
    Intake.Portion next = intake.next();
    portion = next;
    Dataset<Row> rows = next.context().compute(session, node.writes().get(0));
    new Turn(next, rows).take();
    add(node.writes().size() - 1, WriteResult.NOTHING);
    return next.isLast();
  }

  /** Writes that can be repeated at will need no record. */
  private void replace(
      Dataset<Row> rows, QueryFingerprint query, TransactionId id, List<NodeWrite> chosen) {
    writes = new BatchWrites(context, query, id, Optional.empty(), chosen, sink -> rows);
    writes.run(this::add);
  }

  /** Whether some rows can be added now and the others later, to the same end. */
  private static boolean takesParts(NodeSink sink) {
    return !sink.replacesRows() && sink.spec().merge().filter(MergeSpec::isSnapshot).isEmpty();
  }

  /** One portion, set against the node's last batch. */
  private final class Turn {
    private final Intake.Portion handed;
    private final QueryFingerprint query;
    private final BatchInput input;
    private final CommittedRows committed;

    Turn(Intake.Portion handed, Dataset<Row> rows) {
      this.handed = handed;
      this.query = QueryFingerprint.of(rows);
      List<String> settings =
          node.sinks().stream()
              .map(NodeSink::spec)
              .map(
                  sink ->
                      List.of(
                              sink.transaction(),
                              sink.replaceWhere(),
                              sink.merge().filter(MergeSpec::isSnapshot).map(MergeSpec::ordering))
                          .toString())
              .toList();
      String home = update.pipeline().names().folder().toString();
      BatchInput read = new BatchInput(rows, query, settings, handed.deliveries(), home);
      this.input = appends() ? read.recognizable(all -> BatchWrites.keep(node, all)) : read;
      this.committed = new CommittedRows(update, node, input);
    }

    void take() {
      List<BegunBatch> batches = unfinished.batchesOf(node.name());
      if (batches.isEmpty()) {
        addAfter(Optional.empty(), Optional.empty());
        return;
      }
      BegunBatch last = batches.get(batches.size() - 1);
      if (last.written().isEmpty()) {
        // Under the same id, its rejects replace those of the earlier try.
        addAfter(
            batches.size() > 1 ? Optional.of(batches.get(0)) : Optional.empty(),
            mayReuse(last) ? Optional.of(last.transaction()) : Optional.empty());
      } else if (last.transaction().equals(own)
          && last.input().deliveries().equals(handed.deliveries())) {
        write(last, replayed(last).orElse(input.rows())); // A retry, which nothing is to follow.
      } else if (isComplete(last) || complete(last)) {
        List<BegunBatch> now = unfinished.batchesOf(node.name());
        addAfter(Optional.of(now.get(now.size() - 1)), Optional.empty());
      } else if (unfinished.isOfThisUpdate(last)) {
        write(last, input.rows()); // Or each of a continuous run's retries would add them again.
      } else {
        addAfter(Optional.of(last), Optional.empty());
      }
    }

    /** A custom writer that has seen the id would take other rows for a repeat. */
    private boolean mayReuse(BegunBatch last) {
      return node.sinks().stream().noneMatch(sink -> sink.spec().isExternal())
          || last.transaction().equals(own)
          || last.input().equals(input.mark());
    }

    private boolean isComplete(BegunBatch batch) {
      return node.writes().stream().allMatch(write -> BatchCommits.has(write, batch));
    }

    /** False if its rows cannot be had again, or have been corrected since a sink refused them. */
    private boolean complete(BegunBatch batch) {
      Optional<Dataset<Row>> rows = replayed(batch);
      try {
        rows.ifPresent(same -> write(batch, same));
        return rows.isPresent();
      } catch (NodeFailure failure) {
        if (handed.deliveries().isEmpty()
            && Remedies.isAboutRows(failure.error())
            && isUnrelated(since(input, batch.input()))) {
          return false;
        }
        throw failure;
      }
    }

    /** A table that the node reads and has yet to write must be read as it is now. */
    private Optional<Dataset<Row>> replayed(BegunBatch batch) {
      Optional<BatchInput> then =
          input.asOf(batch.input(), tables(sink -> !batch.written().contains(sink.key())));
      if (then.isEmpty() || batch.sequel().isEmpty() || batch.comparesRows()) {
        return then.map(BatchInput::rows);
      }
      Remainder rest = since(then.get(), batch.sequel().get(0).basis());
      if (rest instanceof Remainder.Part part) {
        return Optional.of(part.rows());
      }
      return rest instanceof Remainder.None ? Optional.of(input.rows().limit(0)) : Optional.empty();
    }

    private void addAfter(Optional<BegunBatch> before, Optional<TransactionId> unused) {
      Optional<InputMark> had = before.flatMap(this::whatItHad);
      if (had.isEmpty()) {
        begin(before, unused, Optional.empty(), input.rows());
        return;
      }
      BegunBatch last = before.orElseThrow();
      Remainder rest = remainderAfter(last, had.get());
      if (rest instanceof Remainder.None) {
        addNothingAfter(last);
      } else if (rest instanceof Remainder.Part part) {
        update.notice(node, "it adds only what is new since an unfinished run");
        begin(before, unused, Optional.of(last.next(had.get(), false)), part.rows());
      } else if (rest instanceof Remainder.Unknown unknown) {
        update.notice(
            node,
            "it leaves out the rows that an unfinished run has committed: " + unknown.reason());
        begin(before, unused, Optional.of(last.next(had.get(), true)), input.rows());
      } else {
        if (!isComplete(last)) {
          update.notice(
              node,
              "an unfinished run wrote only some of its sinks, and its rows are gone. All get the"
                  + " present rows; %s would make them agree".formatted(Remedies.refresh(node)));
        }
        begin(before, unused, Optional.empty(), input.rows());
      }
    }

    /** It is unknown only where hashes can settle it; where nothing can, the node stops. */
    private Remainder remainderAfter(BegunBatch last, InputMark had) {
      Remainder found = since(input, had);
      Remainder rest =
          found instanceof Remainder.All || isComplete(last)
              ? found
              : new Remainder.Unknown("only some of its sinks have them");
      if (rest instanceof Remainder.All) {
        return rest;
      }
      if (!appends()) {
        // A merge takes a row twice without harm.
        return rest instanceof Remainder.Unknown
                || (rest instanceof Remainder.Part && !canAddPart())
            ? new Remainder.All()
            : rest;
      }
      Optional<String> obstacle = committed.removal(last);
      if (obstacle.isEmpty() && !(rest instanceof Remainder.None) && !canAddPart()) {
        obstacle = Optional.of("one of its sinks needs all the rows, and another only the new");
      }
      if (obstacle.isEmpty() && rest instanceof Remainder.Unknown unknown) {
        obstacle = committed.obstacle(last, unknown.reason());
      }
      obstacle.ifPresent(committed::stopUnlessKept);
      return obstacle.isPresent() ? new Remainder.All() : rest;
    }

    private void addNothingAfter(BegunBatch last) {
      update.notice(node, "an unfinished run has committed this input, so it is not added again");
      unfinished.withdrawAfter(node.name(), last);
      unfinished.took(node.name(), handed.deliveries());
      expectHashes(last);
      own = update.state().nextTransaction(node.name());
      replace(
          input.rows(),
          query,
          own,
          node.writes().stream()
              .filter(write -> write.sinks().stream().allMatch(NodeSink::replacesRows))
              .toList());
    }

    private void expectHashes(BegunBatch batch) {
      if (appends()) {
        unfinished.hashes().expect(batch, input);
      }
    }

    private static boolean isUnrelated(Remainder rest) {
      return rest instanceof Remainder.All || rest instanceof Remainder.Unknown;
    }

    /** A reader that aggregates takes a later delivery as it would take another run's rows. */
    private Remainder since(BatchInput now, InputMark then) {
      Remainder rest = now.since(then, tables(sink -> true));
      return isUnrelated(rest) && update.pipeline().lineageOf(node.name()).handedOver().size() == 1
          ? now.ofNewDeliveries(then).<Remainder>map(Remainder.Part::new).orElse(rest)
          : rest;
    }

    /** Empty if the portion has nothing to do with that batch. */
    private Optional<InputMark> whatItHad(BegunBatch before) {
      Set<String> taken = new HashSet<>(handed.taken());
      before.input().deliveries().stream()
          .filter(handed.deliveries()::contains)
          .forEach(taken::add);
      boolean isOtherRun =
          handed.deliveries().isEmpty() ? !before.input().deliveries().isEmpty() : taken.isEmpty();
      return isOtherRun
              || unfinished.isDone(node.name())
              || (isFilled(before) && committed.areDropped())
          ? Optional.empty()
          : Optional.of(before.input().withDeliveries(taken));
    }

    private boolean isFilled(BegunBatch batch) {
      return node.primarySink().filter(sink -> batch.written().contains(sink.key())).isPresent();
    }

    /**
     * Readers get the rows of the first sink. A write whose sinks need different rows is made
     * twice, and only a table or folder can tell that it has had its own.
     */
    private boolean canAddPart() {
      for (NodeWrite write : node.writes()) {
        if (write.sinks().stream().map(BatchStrategy::takesParts).distinct().count() > 1
            && (write.first().once()
                || write.sinks().stream().anyMatch(sink -> sink.spec().isExternal()))) {
          return false;
        }
      }
      return !node.handsRowsOver() || takesParts(node.primarySink().orElseThrow());
    }

    private void begin(
        Optional<BegunBatch> before,
        Optional<TransactionId> unused,
        Optional<BegunBatch.Sequel> sequel,
        Dataset<Row> rows) {
      TransactionId id = unused.orElseGet(() -> update.state().nextTransaction(node.name()));
      own = id;
      BegunBatch batch =
          unfinished.begin(node, before, id, input.mark(), sequel, context.task().readers());
      expectHashes(batch);
      write(batch, rows);
    }

    private void write(BegunBatch batch, Dataset<Row> rows) {
      writes = null;
      Function<NodeSink, Dataset<Row>> lacking =
          batch.comparesRows() ? committed.lacking(batch, rows) : sink -> rows;
      writes =
          new BatchWrites(
              context,
              query,
              batch.transaction(),
              Optional.of(batch),
              node.writes().stream().filter(write -> !BatchCommits.has(write, batch)).toList(),
              sink ->
                  batch.sequel().isEmpty() || takesParts(sink)
                      ? lacking.apply(sink)
                      : input.rows());
      writes.run(BatchStrategy.this::add);
    }

    private Set<Path> tables(Predicate<NodeSink> isChosen) {
      return node.sinks().stream()
          .filter(sink -> !sink.spec().isExternal() && isChosen.test(sink))
          .map(sink -> BatchWrites.targetOf(input.rows(), sink).root())
          .collect(Collectors.toSet());
    }

    private boolean appends() {
      return !CommittedRows.appendingSinksOf(node).isEmpty();
    }
  }
}
