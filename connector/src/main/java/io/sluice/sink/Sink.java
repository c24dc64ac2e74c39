package io.sluice.sink;

import io.sluice.api.WriteResult;
import io.sluice.bridge.DeltaSnapshot;
import io.sluice.spec.Refresh;
import io.sluice.spec.SinkSpec;
import io.sluice.target.CommittedBy;
import io.sluice.target.DefinitionPlanner;
import io.sluice.target.DeltaTarget;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** The way into one write: it settles what needs no input, and plans the rest. */
public final class Sink {
  static final WriteResult NOTHING = withoutRows(CommittedBy.NONE);

  private final Request request;
  private final DeltaTarget target;
  private final DeltaSnapshot snapshot;
  private final Owner owner;

  /** Reads the table's log, and refuses a write that may not touch it. Changes nothing. */
  public Sink(SparkSession session, SinkSpec spec) {
    this.request = Request.of(session, spec);
    this.target = new DeltaTarget(session, spec.target());
    this.snapshot = target.latest();
    target.checkLocation(snapshot);
    this.owner = Owner.of(session, target.refusals(), spec.sharing(), snapshot);
  }

  static WriteResult withoutRows(CommittedBy committer) {
    return new WriteResult(0, 0, 0, 0, committer.label(), List.of());
  }

  public SinkSpec spec() {
    return request.spec();
  }

  /** What the mode and options ask to replace. */
  public Scope requestedScope() {
    return request.scope();
  }

  /** Finishes a replay, an ignored write or a reset; none of them reads the input. */
  public Optional<WriteResult> finishWithoutInput() {
    if (request.markers(owner).isReplay(snapshot) || request.ignores(snapshot)) {
      return Optional.of(NOTHING);
    }
    return spec().refresh() == Refresh.RESET
        ? Optional.of(withoutRows(new Reset(request, target, owner).run()))
        : Optional.empty();
  }

  /** Checks the rules and the schema, and prepares the tasks' work. Changes nothing. */
  public SinkWrite plan(StructType input, Scope scope) {
    DefinitionPlanner.checkInput(input, target.refusals());
    return new SinkWrite(request, target, snapshot, owner, input, request.narrow(scope, snapshot));
  }

  /** Of the target's rows, those that this sink owns, without the writer column. */
  public Dataset<Row> ownRows(Dataset<Row> table) {
    Dataset<Row> owned =
        table.where(owner.rows(snapshot.definition().orElseThrow()).condition().get());
    return owner.column().map(owned::drop).orElse(owned);
  }

  /** Called once the write has ended without an error. */
  public void done() {
    request.done();
  }
}
