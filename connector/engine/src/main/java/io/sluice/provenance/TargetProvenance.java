package io.sluice.provenance;

import io.sluice.format.delta.action.Commit;
import io.sluice.format.delta.history.Rollbacks;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.table.DeltaChange;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.format.files.FolderChange;
import io.sluice.format.files.FolderDefinition;
import io.sluice.format.files.FolderState;
import io.sluice.format.files.FolderTarget;
import io.sluice.spec.Format;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TargetSpec;
import io.sluice.storage.TargetVersion;
import io.sluice.write.ownership.StoredSharing;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * Reads and amends the provenance of a table or folder, outside a write.
 *
 * @param writer empty for an unshared target
 */
public record TargetProvenance(SparkSession session, TargetSpec target, Optional<String> writer) {
  /**
   * A target that exists.
   *
   * @param lastWrite what its log tells, if it is an unshared table with no node on record
   */
  public record Found(
      Optional<Provenance> record,
      Optional<Rollbacks.NamedWrite> lastWrite,
      StructType schema,
      Map<String, String> properties) {
    /** Empty if any pipeline may take it. */
    public Optional<String> owner() {
      return record
          .map(Provenance::pipeline)
          .or(() -> lastWrite.map(Rollbacks.NamedWrite::pipeline))
          .filter(name -> !name.isEmpty());
    }
  }

  public static TargetProvenance of(SparkSession session, SinkSpec sink) {
    return new TargetProvenance(session, sink.target(), sink.sharing().name());
  }

  /** It stays when the table moves. Empty if there is no table. */
  public Optional<String> tableId() {
    return Optional.of(new DeltaTarget(session, target).latest().tableId())
        .filter(id -> !id.isEmpty());
  }

  /** Empty if there is no table or folder yet. */
  public Optional<Found> find() {
    if (target.format() != Format.DELTA) {
      FolderTarget folder = new FolderTarget(session, target);
      FolderState state = folder.latest();
      FolderDefinition files = state.definition();
      if (files == null) {
        return Optional.empty();
      }
      Optional<Provenance> record = ProvenanceStore.ofFolder(folder.place()).read(state);
      return Optional.of(new Found(record, Optional.empty(), files.columns(), Map.of()));
    }
    DeltaTarget table = new DeltaTarget(session, target);
    DeltaSnapshot snapshot = table.latest();
    if (!snapshot.exists()) {
      return Optional.empty();
    }
    Optional<Provenance> record = ProvenanceStore.ofTable(table, writer).read(snapshot);
    boolean asksLog =
        record.orElse(Provenance.UNOWNED).nodes().isEmpty()
            && !StoredSharing.of(snapshot, table.refusals()).isShared();
    TableDefinition definition = snapshot.definition().orElseThrow();
    return Optional.of(
        new Found(
            record,
            asksLog ? Authorship.lastWriteOf(table, snapshot) : Optional.empty(),
            definition.schema(),
            definition.properties()));
  }

  /**
   * Changes the record, and removes some of a table's properties, in one commit that changes no
   * row. It makes none if nothing changes, or if there is no target.
   */
  public void amend(UnaryOperator<Provenance> change, Collection<String> unset) {
    if (target.format() != Format.DELTA) {
      amendFolder(change);
      return;
    }
    DeltaTarget table = new DeltaTarget(session, target);
    if (!table.latest().exists()) {
      return; // Taking the turn would make its folder.
    }
    ProvenanceStore store = ProvenanceStore.ofTable(table, writer);
    Commit.History history =
        new Commit.History(
            false,
            Optional.empty(),
            Optional.empty(),
            writer.map(id -> Map.of(Commit.WRITER_TAG, id)).orElse(Map.of()));
    table.commitInTurn(
        Optional.empty(),
        snapshot ->
            snapshot
                .definition()
                .map(
                    before -> {
                      Map<String, String> properties = new HashMap<>(before.properties());
                      properties.keySet().removeAll(unset);
                      return new DeltaChange(
                          before.withProperties(properties),
                          Optional.empty(),
                          markersOf(change, store, snapshot),
                          Map.of(),
                          history);
                    }));
  }

  private void amendFolder(UnaryOperator<Provenance> change) {
    FolderTarget folder = new FolderTarget(session, target);
    if (!folder.latest().exists()) {
      return;
    }
    folder.commit(
        Optional.empty(),
        state -> {
          Map<String, Long> markers =
              markersOf(change, ProvenanceStore.ofFolder(folder.place()), state);
          if (markers.isEmpty()) {
            return Optional.empty();
          }
          return Optional.of(
              new FolderChange(
                  Optional.ofNullable(state.definition()),
                  FolderChange.Removal.NOTHING,
                  markers,
                  state.rejectsOf(),
                  ""));
        });
  }

  private static Map<String, Long> markersOf(
      UnaryOperator<Provenance> change, ProvenanceStore store, TargetVersion version) {
    Optional<Provenance> before = store.read(version);
    Provenance after = change.apply(before.orElse(Provenance.UNOWNED));
    return before.equals(Optional.of(after)) ? Map.of() : store.write(after, version);
  }
}
