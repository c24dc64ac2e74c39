package io.sluice.provenance;

import io.sluice.error.ErrorCode;
import io.sluice.format.delta.action.Commit;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.format.delta.table.TableFolder;
import io.sluice.format.files.FolderJournal;
import io.sluice.name.Names;
import io.sluice.storage.StateFile;
import io.sluice.storage.Storage;
import io.sluice.storage.TargetLocation;
import io.sluice.storage.TargetVersion;
import io.sluice.storage.TimedIds;
import io.sluice.stored.StoredFormat;
import io.sluice.write.ownership.WriterTransactions;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.slf4j.LoggerFactory;

/**
 * One writer's provenance in one target. Each version is a file that is never changed, and a
 * transaction id names the current one: so it changes with the rows, outlasts the log's retention,
 * and conflicts with no other writer as a property would.
 */
public final class ProvenanceStore {
  private static final String FOLDER = "_sluice_provenance";
  private static final String REMEDY =
      "Restore the file, or rebuild the target with a full refresh.";

  /** A file is written just before its commit, so none that is this old can still be named. */
  private static final Duration IN_FLIGHT = Duration.ofHours(1);

  private final TargetLocation place;
  private final Path folder;
  private final String marker;

  /** Inside the log or the journal, so that it goes with a drop and no VACUUM meets it. */
  private ProvenanceStore(TargetLocation place, String parent, Optional<String> writer) {
    this.place = place;
    this.folder =
        new Path(
            place.root(),
            String.join("/", parent, FOLDER, writer.map(Names::folderFor).orElse("all")));
    this.marker =
        WriterTransactions.of(writer.stream().toList(), Optional.empty()).prefix()
            + Commit.PROVENANCE;
  }

  public static ProvenanceStore ofTable(DeltaTarget table, Optional<String> writer) {
    return new ProvenanceStore(table.place(), TableFolder.DELTA_LOG, writer);
  }

  public static ProvenanceStore ofFolder(TargetLocation folder) {
    return new ProvenanceStore(folder, FolderJournal.FOLDER, Optional.empty());
  }

  /** Empty if no named write has committed since the target was made or cleared. */
  public Optional<Provenance> read(TargetVersion version) {
    long id = version.marker(marker);
    if (id < 0) {
      return Optional.empty();
    }
    Optional<Provenance> record = fileOf(id).read();
    if (record.isEmpty()) {
      throw place.refusal(
          ErrorCode.STATE_INVALID,
          "its record of what made it is missing from %s/%s".formatted(FOLDER, folder.getName()),
          REMEDY);
    }
    return record;
  }

  /** The transaction id that keeps the current record. */
  public Map<String, Long> keep(TargetVersion version) {
    return Map.of(marker, version.marker(marker));
  }

  /** Stores a record, and gives the transaction id that makes it current. */
  public Map<String, Long> write(Provenance record, TargetVersion version) {
    sweep(version.marker(marker), TimedIds.firstAt(Instant.now().minus(IN_FLIGHT)));
    long id = TimedIds.next();
    fileOf(id).write(record);
    return Map.of(marker, id);
  }

  private StateFile<Provenance> fileOf(long id) {
    return new StateFile<>(
        place.storage(),
        new Path(folder, "" + id),
        StoredFormat.PROVENANCE,
        Provenance.class,
        REMEDY);
  }

  /** Tidying never fails a write. */
  private void sweep(long current, long before) {
    Storage storage = place.storage();
    try {
      for (FileStatus file : storage.list(folder)) {
        String name = file.getPath().getName();
        if (name.matches("\\d{1,19}")
            && !name.equals("" + current)
            && Long.parseLong(name) < before) {
          storage.deleteReplaced(file.getPath());
        }
      }
    } catch (IOException | RuntimeException failure) {
      LoggerFactory.getLogger(ProvenanceStore.class)
          .warn("Earlier provenance stays in {}", place.refusals().target(), failure);
    }
  }
}
