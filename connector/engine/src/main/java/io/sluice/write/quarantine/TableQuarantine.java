package io.sluice.write.quarantine;

import io.sluice.catalyst.Columns;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.table.DeltaChange;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.format.delta.table.RowSet;
import io.sluice.quality.RejectedRows;
import io.sluice.schema.TargetInput;
import io.sluice.spec.Sharing;
import io.sluice.spec.TargetSpec;
import io.sluice.storage.CommittedBy;
import io.sluice.storage.TargetLocation;
import io.sluice.write.destination.Destination;
import io.sluice.write.destination.QuarantineSources;
import io.sluice.write.destination.QuarantineSources.Source;
import io.sluice.write.destination.Rejects;
import io.sluice.write.destination.SinkRequest;
import io.sluice.write.ownership.OverwriteScope;
import io.sluice.write.ownership.Owner;
import io.sluice.write.ownership.WriterTransactions;
import java.nio.file.AccessDeniedException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.security.AccessControlException;
import org.apache.spark.sql.Column;

/** A sink's quarantine table. */
public final class TableQuarantine implements Quarantine {

  private final SinkRequest request;
  private final DeltaTarget table;
  private final Source source;
  private final Sharing sharing;

  /**
   * A rejected row may be outside {@code shared.where}, so a column marks the owner in every case.
   */
  TableQuarantine(Destination sink, TargetSpec spec) {
    Owner owner = sink.owner();
    this.request = sink.request();
    this.table = new DeltaTarget(request.session(), spec);
    this.source = new Source(Quarantine.nameOf(sink, table.place()), owner.id().orElse(""));
    this.sharing =
        owner.id().isEmpty()
            ? new Sharing.Unshared()
            : new Sharing.ByColumn(owner.id(), owner.column());
  }

  @Override
  public TargetLocation place() {
    return table.place();
  }

  @Override
  public Rejects plan(
      TargetInput rejected,
      long rejectedAt,
      OverwriteScope sinkScope,
      Optional<PartialOverwrite> partial) {
    return new TableRejects(request, this, rejected, rejectedAt, sinkScope, partial);
  }

  @Override
  public CommittedBy clear(PartialOverwrite partial) {
    if (ifFedBySink().filter(DeltaSnapshot::hasFiles).isEmpty()) {
      return CommittedBy.NONE;
    }
    OverwrittenPart part = partial.part();
    return remove(partial.scope(), snapshot -> rejectsOf(part, snapshot));
  }

  /** Commits the removal of the rows, if any, that the function picks from a snapshot. */
  CommittedBy remove(OverwriteScope scope, Function<DeltaSnapshot, Optional<RowSet>> rows) {
    return table.commitInTurn(
        Optional.empty(),
        snapshot -> rows.apply(snapshot).map(removed -> removal(snapshot, removed, scope)));
  }

  private DeltaChange removal(DeltaSnapshot snapshot, RowSet rows, OverwriteScope scope) {
    return new DeltaChange(
        snapshot.definition().orElseThrow(),
        Optional.of(rows),
        Map.of(),
        Map.of(),
        request.history(scope, owner(snapshot)));
  }

  /** Empty if the table does not exist, or is append-only. */
  Optional<RowSet> rejectsOf(OverwrittenPart part, DeltaSnapshot snapshot) {
    if (!canGiveUpRows(snapshot)) {
      return Optional.empty();
    }
    TableDefinition definition = snapshot.definition().orElseThrow();
    // Another sink's rejects may have the same values.
    Column replaced =
        rivalIn(snapshot).isPresent()
            ? part.ofLastOverwrite(snapshot, markers())
            : part.rejects(definition.schema(), snapshot, markers());
    return Optional.of(owner(snapshot).rows(definition).scannedFor(replaced, table, snapshot));
  }

  static boolean canGiveUpRows(DeltaSnapshot snapshot) {
    return snapshot.exists() && !snapshot.definition().orElseThrow().isAppendOnly();
  }

  @Override
  public Optional<KeptRejects.Store> store() {
    return ifFedBySink()
        .map(
            snapshot ->
                new KeptRejects.Store(
                    request.spec().quarantine().orElseThrow(),
                    sharing,
                    rivalIn(snapshot).map(Source::target)));
  }

  @Override
  public void checkClear(boolean drops) {
    Optional<DeltaSnapshot> fed = ifFedBySink();
    fed.ifPresent(this::checkClearable);
    if (drops) {
      fed.ifPresent(table::checkDroppable);
    }
  }

  @Override
  public CommittedBy drop() {
    if (ifFedBySink().isEmpty()) {
      unlessDenied(
          () -> {
            table.finishDrop();
            return Optional.empty();
          });
      return CommittedBy.NONE;
    }
    table.drop();
    table.removeEmptyFolder();
    return CommittedBy.FILES;
  }

  DeltaTarget table() {
    return table;
  }

  Owner owner(DeltaSnapshot snapshot) {
    return Owner.of(request.session(), table.refusals(), sharing, snapshot);
  }

  /** Two sinks may feed one quarantine under the same transaction id. */
  WriterTransactions markers() {
    return WriterTransactions.of(List.of(source.target(), source.writer()), request.transaction());
  }

  /** The properties that list this sink among the sources. */
  Map<String, String> register(DeltaSnapshot snapshot) {
    List<Source> sources = QuarantineSources.of(snapshot, table.refusals());
    boolean holdsRejects =
        snapshot
            .definition()
            .flatMap(known -> Columns.find(known.schema(), RejectedRows.FAILED_RULES))
            .isPresent();
    boolean hasStrangersRows = sources.isEmpty() && snapshot.hasFiles();
    if (hasStrangersRows && !holdsRejects) {
      throw table.refusal(
          ErrorCode.QUARANTINE_CONFLICT,
          "it would be a quarantine, but it is a table with other rows",
          "Set quarantine.path to a folder of its own.");
    }
    return QuarantineSources.listing(
        hasStrangersRows ? List.of(QuarantineSources.DIRECT_WRITES) : sources, source);
  }

  /** Whether every row of a table is a reject of the sink at this place. */
  public static boolean servesOnly(DeltaTarget table, TargetLocation sink) {
    List<Source> sources = QuarantineSources.of(table.latest(), table.refusals());
    String name = Quarantine.nameOf(sink, table.place());
    return !sources.isEmpty() && sources.stream().allMatch(source -> source.target().equals(name));
  }

  void checkClearable(DeltaSnapshot snapshot) {
    table.checkRemovable(snapshot);
    Optional<Source> rival = rivalIn(snapshot);
    if (rival.isPresent()) {
      throw table.refusal(
          ErrorCode.QUARANTINE_CONFLICT,
          "clearing it would also remove the rejects of '%s'".formatted(rival.get().target()),
          "Give each target a quarantine.path of its own.");
    }
  }

  /** Another sink whose rejects cannot be told from this one's. */
  private Optional<Source> rivalIn(DeltaSnapshot snapshot) {
    return QuarantineSources.of(snapshot, table.refusals()).stream()
        .filter(other -> other.writer().equals(source.writer()) && !other.equals(source))
        .findFirst();
  }

  @Override
  public CommittedBy clear() {
    if (ifFedBySink().isEmpty()) {
      return CommittedBy.NONE;
    }
    return table.commitInTurn(
        Optional.empty(), snapshot -> snapshot.definition().map(same -> clearing(snapshot, same)));
  }

  private DeltaChange clearing(DeltaSnapshot snapshot, TableDefinition definition) {
    checkClearable(snapshot);
    Owner owner = owner(snapshot);
    return new DeltaChange(
        definition,
        Optional.of(owner.rows(definition)),
        markers().withoutOwn().afresh(snapshot),
        Map.of(),
        request.history(new OverwriteScope.Everything(), owner));
  }

  private Optional<DeltaSnapshot> ifFedBySink() {
    return unlessDenied(
        () ->
            Optional.of(table.latest())
                .filter(
                    snapshot -> QuarantineSources.of(snapshot, table.refusals()).contains(source)));
  }

  /** A quarantine that this job may not even read cannot be one that it filled. */
  private static <T> Optional<T> unlessDenied(Supplier<Optional<T>> step) {
    try {
      return step.get();
    } catch (PipelineException failure) {
      if (ExceptionUtils.getThrowableList(failure).stream()
          .anyMatch(
              cause ->
                  cause instanceof AccessDeniedException
                      || cause instanceof AccessControlException)) {
        return Optional.empty();
      }
      throw failure;
    }
  }
}
