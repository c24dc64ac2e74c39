package io.sluice.maintenance;

import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.merge.state.Manifest;
import io.sluice.merge.state.MergeState;
import io.sluice.merge.state.StateFolder;
import io.sluice.spec.SinkSpec;
import io.sluice.write.ownership.WriterTransactions;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;

/** Reads what a writer's last snapshot was committed with. */
public final class SnapshotNotes {
  private SnapshotNotes() {}

  /** It belongs to the rows: a RESTORE brings the earlier one back, and a reset removes it. */
  public static Optional<String> lastOf(SparkSession session, SinkSpec sink) {
    DeltaTarget target = new DeltaTarget(session, sink.target());
    DeltaSnapshot latest = target.latest();
    return WriterTransactions.mergeStatesIn(latest).entrySet().stream()
        .filter(state -> state.getValue().equals(sink.sharing().name()))
        .findFirst()
        .flatMap(
            state ->
                MergeState.of(
                        target, latest, new StateFolder(target, state.getValue()), state.getKey())
                    .manifest())
        .map(Manifest::snapshotNote);
  }
}
