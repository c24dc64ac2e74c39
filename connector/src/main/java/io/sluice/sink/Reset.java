package io.sluice.sink;

import io.sluice.bridge.DeltaSnapshot;
import io.sluice.bridge.RowCompiler;
import io.sluice.bridge.TableDefinition;
import io.sluice.spec.ResetMode;
import io.sluice.target.Change;
import io.sluice.target.CommitTurn;
import io.sluice.target.CommittedBy;
import io.sluice.target.DeltaTarget;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** {@code refresh=reset}: clears a sink's rows, rejects and markers, and writes none. */
record Reset(Request request, DeltaTarget target, Owner owner) {

  CommittedBy run() {
    Optional<Quarantine> quarantine =
        request.spec().quarantine().map(spec -> new Quarantine(request, spec, target, owner));
    if (!target.latest().exists()) {
      quarantine.ifPresent(this::reset);
      return CommittedBy.NONE;
    }
    try (CommitTurn turn = target.takeTurn()) {
      DeltaSnapshot snapshot = target.latest();
      if (change(snapshot).isEmpty()) {
        return CommittedBy.NONE;
      }
      if (drops()) {
        target.checkDroppable(snapshot);
      }
      quarantine.ifPresent(this::reset);
      if (!drops()) {
        return target.commit(snapshot, Optional.empty(), this::change);
      }
      target.drop();
    }
    target.removeEmptyFolder();
    return CommittedBy.NONE;
  }

  /** A transaction id needs a table to be recorded in, or its replay would delete later rows. */
  private boolean drops() {
    return owner instanceof Owner.Sole
        && request.spec().resetMode() == ResetMode.DROP
        && request.transaction().isEmpty();
  }

  private void reset(Quarantine quarantine) {
    DeltaTarget table = quarantine.table();
    Optional<DeltaSnapshot> toDrop = drops() ? quarantine.ifFedBySink() : Optional.empty();
    if (toDrop.isPresent()) {
      quarantine.checkClearable(toDrop.get());
      table.checkDroppable(toDrop.get());
      table.drop();
      table.removeEmptyFolder();
    } else {
      quarantine.clear();
    }
  }

  private Optional<Change> change(DeltaSnapshot snapshot) {
    Markers markers = request.markers(owner);
    if (!snapshot.exists() || markers.isReplay(snapshot)) {
      return Optional.empty();
    }
    target.checkRemovable(snapshot);
    Owner current =
        Owner.of(request.session(), target.refusals(), request.spec().sharing(), snapshot);
    TableDefinition before = snapshot.definition().orElseThrow();
    Scope everything = new Scope.Everything();
    // A predicate that could not be written with must not be deleted with either.
    RowCompiler compiler = new RowCompiler(request.session(), before.schema());
    current
        .boundaries(everything)
        .forEach(boundary -> boundary.compile(compiler, target.refusals()));
    Map<String, String> properties = new HashMap<>(before.properties());
    properties.putAll(current.propertiesAfterReset());
    return Optional.of(
        new Change(
            new TableDefinition(before.schema(), before.layout(), properties, before.comment()),
            Optional.of(current.rows(before)),
            markers.afresh(snapshot),
            Map.of(),
            request.history(everything, current)));
  }
}
