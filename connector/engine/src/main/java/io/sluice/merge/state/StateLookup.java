package io.sluice.merge.state;

import io.sluice.datafile.NewFile;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.format.delta.history.Rollback;
import io.sluice.format.delta.history.Rollbacks;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.read.Metastore;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import java.io.IOException;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.types.StructType;

/**
 * Finds the hidden state that belongs to a table's rows. The table's marker names it, unless a
 * RESTORE or a CLONE came later: then it is the state of the version that they took the rows from.
 * If that is gone the merge is refused, since late events would bring deleted keys back.
 */
public final class StateLookup {
  private static final String BY_PATH = "delta.`";
  private static final int LONG_LOG = 100;

  private final DeltaTarget target;
  private final DeltaSnapshot snapshot;
  private final StateFolder folder;
  private final String marker;

  /** How the table came by its rows, for a refusal. Empty while its own marker counts. */
  private String lineage = "";

  StateLookup(DeltaTarget target, DeltaSnapshot snapshot, StateFolder folder, String marker) {
    this.target = target;
    this.snapshot = snapshot;
    this.folder = folder;
    this.marker = marker;
  }

  MergeState find() throws IOException {
    return stateAt(target, snapshot.version(), snapshot.marker(marker));
  }

  /** The id is the marker's value in that version of that table. */
  private MergeState stateAt(DeltaTarget table, long version, long id) throws IOException {
    Rollbacks log = table.rollbacks();
    if (id == MergeState.NONE) {
      Optional<Rollback> rollback = log.lastOrOverwriteAmong(0, version, folder.writer());
      if (rollback.isPresent()) {
        return follow(table, rollback.get());
      }
      if (version > 0 && !log.hasCommit(0)) {
        checkHadNoState();
      }
      return none();
    }
    StateFolder origin = new StateFolder(table, folder.writer());
    Manifest manifest = origin.read(id).orElse(null);
    if (manifest == null) {
      throw lineage.isEmpty()
          ? folder.damaged("%d.json is missing".formatted(id), null)
          : lost("the CDC state of that version has been deleted");
    }
    long commit = manifest.readVersion() + 1;
    Optional<Rollback> rollback = log.lastAmong(commit + 1, version);
    if (rollback.isPresent()) {
      return follow(table, rollback.get());
    }
    if (!lineage.isEmpty() && !origin.isWhole(manifest)) {
      throw lost("the CDC state of that version has been deleted");
    }
    if (manifest.tableSchema() == null && snapshot.definition().orElseThrow().mapsColumns()) {
      String schema = log.schemaAt(commit).map(StructType::json).orElse(null);
      manifest =
          manifest.with(commit - 1, manifest.runs(), manifest.ages(), schema, manifest.digest());
    }
    return new MergeState(
        folder,
        id,
        Optional.of(manifest),
        lineage.isEmpty(),
        version > commit && !log.hasCommit(commit + 1),
        new LaterCommits(origin, commit + 1, version),
        snapshot.definition());
  }

  private MergeState follow(DeltaTarget table, Rollback rollback) throws IOException {
    if (rollback instanceof Rollback.Restore restore) {
      note("restored to " + restore.version().map(to -> "version " + to).orElse("an earlier time"));
      return restore.version().isPresent()
          ? stateOfVersion(table, restore.version().get())
          : ofExpiredVersion(table);
    }
    if (rollback instanceof Rollback.Clone clone) {
      note("made as a clone of version %d of %s".formatted(clone.version(), clone.source()));
      DeltaTarget source = open(clone.source());
      Optional<Long> bytes = source.rollbacks().bytesAt(clone.version());
      if (bytes.isEmpty()) {
        return ofExpiredVersion(source);
      }
      if (clone.bytes() >= 0 && bytes.get() != clone.bytes()) {
        throw lost("another table has taken its place");
      }
      return stateOfVersion(source, clone.version());
    }
    return none();
  }

  private MergeState stateOfVersion(DeltaTarget table, long version) throws IOException {
    Optional<Long> id = table.rollbacks().markerAt(version, marker);
    return id.isPresent() ? stateAt(table, version, id.get()) : ofExpiredVersion(table);
  }

  /** The state's marker never expires, so a table without it has had no state in any version. */
  private MergeState ofExpiredVersion(DeltaTarget table) throws IOException {
    if (table.latest().markers().containsKey(marker)) {
      throw lost("the Delta log no longer has that version");
    }
    checkHadNoState();
    return none();
  }

  private DeltaTarget open(String name) {
    Optional<TargetSpec> spec = Optional.empty();
    String[] parts = name.split("\\.", -1);
    if (name.startsWith(BY_PATH) && name.endsWith("`")) {
      String path = name.substring(BY_PATH.length(), name.length() - 1);
      spec = Optional.of(TargetSpec.at(path, Format.DELTA, target.spec().storageOptions()));
    } else if (parts.length >= 2) {
      Identifier table =
          Identifier.of(new String[] {parts[parts.length - 2]}, parts[parts.length - 1]);
      spec = new Metastore(target.session()).find(table).flatMap(Metastore.Entry::target);
    }
    return spec.map(found -> new DeltaTarget(target.session(), found))
        .filter(source -> source.latest().exists())
        .orElseThrow(() -> lost("this session does not find that table"));
  }

  /**
   * Once the log has dropped a RESTORE or CLONE, the table's flag tells of the state that its rows
   * had. Where it has not been set, only files in a source's folder do.
   */
  private void checkHadNoState() throws IOException {
    Set<Path> folders = new HashSet<>();
    snapshot.forEachFile(
        file -> {
          Path path = NewFile.resolve(target.root(), file.path());
          if (!target.place().contains(path)) {
            // The source's folder lies above those of its partitions.
            for (int level = 0; level <= file.partitionValues().size() + 1; level++) {
              path = path.isRoot() ? path : path.getParent();
              folders.add(path);
            }
          }
        });
    for (Path source : folders) {
      Path state = folder.locationIn(source);
      if (!source.equals(target.root())
          && state.getFileSystem(target.place().storage().configuration()).exists(state)) {
        note("made as a clone of " + source);
        throw lost("its log no longer says of which version");
      }
    }
    if (folder.isFlaggedIn(snapshot.definition().orElseThrow())) {
      note("restored or cloned from a version with CDC state");
      throw lost("its log no longer says from which");
    }
  }

  private MergeState none() {
    // Even an empty state is worth a commit if it saves the next merge a long search of the log.
    boolean isRecorded =
        snapshot.marker(marker) == MergeState.NONE && snapshot.version() < LONG_LOG;
    return MergeState.none(folder, isRecorded);
  }

  private void note(String step) {
    lineage += (lineage.isEmpty() ? "it was " : ", which was ") + step;
  }

  private PipelineException lost(String reason) {
    return lost(target, lineage, reason, "Clone or RESTORE a recent version instead.");
  }

  public static PipelineException lost(
      DeltaTarget target, String lineage, String reason, String remedy) {
    return target.refusal(
        ErrorCode.MERGE_STATE_CONFLICT,
        "%s, and %s, so late events could bring deleted keys or old values back"
            .formatted(lineage, reason),
        remedy + " Otherwise " + StateFolder.STARTING_ANEW);
  }
}
