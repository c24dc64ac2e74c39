package io.sluice.write.custody;

import io.sluice.filesystem.Folders;
import io.sluice.format.delta.action.Commit;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.format.delta.table.TableFolder;
import io.sluice.format.files.FolderTarget;
import io.sluice.provenance.TargetProvenance;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import io.sluice.storage.Storage;
import io.sluice.storage.TargetLocation;
import io.sluice.storage.TargetVersion;
import io.sluice.write.SharedWriters;
import io.sluice.write.TableUpkeep;
import io.sluice.write.destination.QuarantineSources;
import io.sluice.write.quarantine.Quarantine;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.LongAdder;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A table or folder as a whole, with the session whose settings reach it. It need not exist. */
public record HeldTarget(SparkSession session, TargetSpec spec) {
  /** The size of the files that hold its present rows, and when it last changed. */
  public record Extent(long bytes, Optional<Instant> changed) {}

  public boolean isTable() {
    return spec.format() == Format.DELTA;
  }

  public TargetLocation location() {
    return new TargetLocation(session, spec);
  }

  public boolean exists() {
    return latest().exists();
  }

  /** Of whatever Sluice or Delta has written at its path. */
  public Optional<Format> storedFormat() {
    TargetLocation place = location();
    if (place.exists(new Path(place.root(), TableFolder.DELTA_LOG))) {
      return Optional.of(Format.DELTA);
    }
    return Optional.ofNullable(folder().latest().definition())
        .map(files -> Format.valueOf(files.source().toUpperCase(Locale.ROOT)));
  }

  /** The writer is empty for an unshared target. */
  public TargetProvenance provenance(Optional<String> writer) {
    return new TargetProvenance(session, spec, writer);
  }

  /** None for a folder. */
  public Map<String, String> properties() {
    return isTable()
        ? table().latest().definition().map(TableDefinition::properties).orElse(Map.of())
        : Map.of();
  }

  public boolean isShared() {
    TableUpkeep upkeep = new TableUpkeep(session, spec);
    return isTable() && upkeep.definition().filter(upkeep::isShared).isPresent();
  }

  /** By id, each as {@link SharedWriters#list} has it. None unless it is a shared table. */
  public Map<String, Row> writersWithRows() {
    Map<String, Row> writers = new TreeMap<>();
    if (isShared()) {
      for (Row writer : new SharedWriters(session, spec, spec.refusals()).list()) {
        if (writer.getLong(1) > 0) {
          writers.put(writer.isNullAt(0) ? "" : writer.getString(0), writer);
        }
      }
    }
    return writers;
  }

  /** The sinks that have fed it, if it is a quarantine. */
  public List<QuarantineSources.Source> sources() {
    if (isTable()) {
      return QuarantineSources.of(table().latest(), spec.refusals());
    }
    String sink = folder().latest().rejectsOf();
    return sink.isEmpty() ? List.of() : List.of(new QuarantineSources.Source(sink, ""));
  }

  /** How this quarantine knows a sink. */
  public String nameOf(HeldTarget sink) {
    return Quarantine.nameOf(sink.location(), location());
  }

  /** It must exist. With a writer, only that one's files count. */
  public Extent extent(Optional<String> writer) {
    return location().get(() -> isTable() ? extentOfTable(writer) : extentOfFolder());
  }

  /** Refuses an append-only table. */
  public void checkRemovable() {
    table().checkRemovable(table().latest());
  }

  /** Also refuses one that holds other files than its own. It must exist. */
  public void checkDroppable() {
    if (isTable()) {
      table().checkDroppable(table().latest());
    } else {
      folder().checkHoldsOnlyDataFiles();
    }
  }

  /** A Delta table, shared or not; or what an earlier drop has left of one. */
  public void dropTable() {
    DeltaTarget table = table();
    if (table.latest().exists()) {
      table.drop();
      table.removeEmptyFolder();
    } else {
      table.finishDrop();
    }
  }

  /** Deletes what an earlier drop has left of a Delta table, and nothing else. */
  public void finishDrop() {
    table().finishDrop();
  }

  TargetVersion latest() {
    return isTable() ? table().latest() : folder().latest();
  }

  DeltaTarget table() {
    return new DeltaTarget(session, spec);
  }

  FolderTarget folder() {
    return new FolderTarget(session, spec);
  }

  private Extent extentOfTable(Optional<String> writer) throws IOException {
    DeltaTarget table = table();
    DeltaSnapshot snapshot = table.latest();
    LongAdder bytes = new LongAdder();
    snapshot.forEachFile(
        file -> {
          if (writer.isEmpty() || writer.get().equals(file.tags().get(Commit.WRITER_TAG))) {
            bytes.add(file.bytes());
          }
        });
    Path commit = table.log().commitFile(snapshot.version());
    long changed = table.place().storage().files().getFileStatus(commit).getModificationTime();
    return new Extent(bytes.sum(), Optional.of(Instant.ofEpochMilli(changed)));
  }

  private Extent extentOfFolder() throws IOException {
    Storage storage = location().storage();
    List<FileStatus> files = new ArrayList<>();
    Deque<Path> folders = new ArrayDeque<>(List.of(storage.root()));
    while (!folders.isEmpty()) {
      for (FileStatus entry : storage.list(folders.pop())) {
        if (Folders.isHidden(entry.getPath().getName())) {
          continue;
        }
        if (entry.isDirectory()) {
          folders.push(entry.getPath());
        } else {
          files.add(entry);
        }
      }
    }
    return new Extent(
        files.stream().mapToLong(FileStatus::getLen).sum(),
        files.stream()
            .map(file -> Instant.ofEpochMilli(file.getModificationTime()))
            .max(Comparator.naturalOrder()));
  }
}
