package io.sluice.sink;

import io.sluice.target.Vacuum;
import io.sluice.spec.TargetSpec;
import org.apache.spark.sql.SparkSession;
import io.sluice.target.FolderTarget;
import java.time.Duration;
import io.sluice.target.ScratchFiles;
import io.sluice.bridge.StreamPosition;
import io.sluice.bridge.DeltaSnapshot;
import io.sluice.target.Place;
import io.sluice.bridge.FileHistory;
import java.util.Optional;
import java.io.IOException;
import java.util.List;
import io.sluice.spec.Format;
import io.sluice.spec.SinkSpec;
import io.sluice.target.DeltaTarget;
/** The upkeep of tables, folders of files and staging areas between writes. */
public record TargetMaintenance(SparkSession session, MaintenancePolicy policy) {
  /** The streams that may still read a table's removed files. */
  public interface Readers {
    List<StreamPosition> of(String tableId);
  }

  /** The table's own limit, if the policy breaks it. {@link #run} then keeps to the limit. */
  public Optional<Duration> brokenLimit(TargetSpec table) {
    return policy.retention().isEmpty() || table.format() != Format.DELTA
        ? Optional.empty()
        : new DeltaTarget(session, table).latest().definition().flatMap(policy::brokenLimitOf);
  }

  /**
   * A failure is part of the result.
   *
   * @param sinks those whose CDC state may be pruned
   */
  public MaintenanceResult run(TargetSpec target, List<SinkSpec> sinks, Readers readers) {
    MaintenanceTally tally = new MaintenanceTally(policy);
    tally.attempt(
        () -> {
          if (target.format() == Format.DELTA) {
            maintain(new DeltaTarget(session, target), sinks, readers, tally);
          } else {
            maintain(new FolderTarget(session, target), tally);
          }
        });
    return tally.result();
  }

  /** Removes what dead writes staged in a folder for aggregate rules, custom writers and Kafka. */
  public MaintenanceResult sweep(TargetSpec area) {
    MaintenanceTally tally = new MaintenanceTally(policy);
    tally.attempt(
        () -> {
          Place place = new Place(session, area);
          tally.removeAbandoned(place, ScratchFiles.abandonedIn(place, policy.abandonedBefore()));
        });
    return tally.result();
  }

  private void maintain(FolderTarget folder, MaintenanceTally tally) {
    tally.removeAbandoned(folder.place(), folder.abandoned(policy.abandonedBefore()));
    if (folder.hasUnfinishedCommit()) {
      tally.note("kept: the staged files of its last commit, which the next write completes");
    }
  }

  private void maintain(DeltaTarget table, List<SinkSpec> sinks, Readers readers, MaintenanceTally tally) {
    DeltaSnapshot snapshot = table.latest();
    List<String> unknown = Vacuum.unknownFeatures(snapshot);
    if (!snapshot.exists()) {
      tally.note("skipped: there is no table yet");
      return;
    }
    if (!unknown.isEmpty()) {
      tally.note("skipped: Sluice does not maintain tables with the feature " + String.join(", ", unknown));
      return;
    }
    // Deletions come first: the files that this run replaces stay for those who are reading them.
    StateMaintenance state = new StateMaintenance(table, policy, tally);
    tally.attempt(() -> vacuum(table, snapshot, readers, tally));
    tally.attempt(() -> state.tidy(snapshot));
    tally.attempt(() -> new TableCompaction(table, table.latest(), policy).run(tally));
    policy.stateAge().ifPresent(age -> tally.attempt(() -> state.prune(policy.now().minus(age), sinks)));
  }

  private void vacuum(DeltaTarget table, DeltaSnapshot snapshot, Readers readers, MaintenanceTally tally) throws IOException {
    Vacuum vacuum = new Vacuum(table, snapshot);
    Vacuum.Findings found =
        vacuum.find(policy.removedBefore(snapshot.definition().orElseThrow()), policy.abandonedBefore(), () -> readers.of(snapshot.tableId()));
    found.held().forEach((stream, count) -> tally.note("not vacuumed: %s that %s has yet to read".formatted(MaintenanceTally.files(count), stream)));
    tally.vacuum(table.place(), found.removed());
    tally.removeAbandoned(table.place(), found.abandoned());
    if (!policy.isDryRun() && found.removed().files() + found.abandoned().files() > 0) {
      vacuum.removeEmptyPartitions();
    }
  }
}
