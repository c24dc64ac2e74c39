package io.sluice.write.destination;

import io.sluice.error.ErrorCode;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.provenance.Authorship;
import io.sluice.schema.TargetInput;
import io.sluice.spec.Layout;
import io.sluice.storage.CommittedBy;
import io.sluice.storage.TargetLocation;
import io.sluice.storage.TargetVersion;
import io.sluice.write.ownership.OverwriteScope;
import io.sluice.write.ownership.Owner;
import java.util.Optional;

/** A Delta table as a sink. */
public record TableDestination(
    SinkRequest request, DeltaTarget target, DeltaSnapshot snapshot, Owner owner)
    implements Destination {
  /** Reads the table's log, and refuses a write that may not touch it. */
  static TableDestination open(SinkRequest request) {
    DeltaTarget target = new DeltaTarget(request.session(), request.spec().target());
    DeltaSnapshot snapshot = request.snapshot().orElseGet(target::latest);
    target.checkLocation(snapshot);
    Authorship.checkOwner(request.spec(), target, snapshot);
    Owner owner =
        Owner.of(request.session(), target.refusals(), request.spec().sharing(), snapshot);
    return new TableDestination(request, target, snapshot, owner);
  }

  @Override
  public Optional<TargetLocation> place() {
    return Optional.of(target.place());
  }

  @Override
  public TargetVersion state() {
    return snapshot;
  }

  @Override
  public boolean isIgnored() {
    return request.ignores(snapshot::exists);
  }

  @Override
  public Delivery plan(TargetInput input, OverwriteScope scope) {
    if (request.spec().merge().isEmpty()) {
      return new TableDelivery(request, target, snapshot, owner, input, scope);
    }
    if (scope instanceof OverwriteScope.Matching || scope instanceof OverwriteScope.Partitions) {
      throw target.refusal(
          ErrorCode.OPTION_CONFLICT,
          "it takes change events, but the write overwrites some of its rows",
          "Send the changes as events, or overwrite the whole table.");
    }
    return new MergeDelivery(request, target, snapshot, owner, input.rowSchema(), scope);
  }

  @Override
  public OverwriteScope narrow(OverwriteScope scope) {
    return request.narrow(
        scope, snapshot.definition().map(TableDefinition::layout).orElse(Layout.NONE));
  }

  @Override
  public void checkReset() {
    new TableReset(request, target, owner).check(snapshot);
  }

  @Override
  public CommittedBy reset(Runnable before) {
    return new TableReset(request, target, owner).run(before);
  }
}
