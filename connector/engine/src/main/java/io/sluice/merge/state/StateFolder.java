package io.sluice.merge.state;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.sluice.datafile.NewFile;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.format.delta.history.FileHistory;
import io.sluice.format.delta.history.Rollback;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.name.Names;
import io.sluice.storage.Storage;
import io.sluice.storage.TargetLocation;
import io.sluice.storage.TimedIds;
import io.sluice.storage.UnusedFiles;
import io.sluice.stored.StoredFormat;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One writer's hidden state on storage: manifests, and folders of Parquet files, all immutable once
 * committed. Each is named by an id that tells its age, since object stores date no folders.
 */
public record StateFolder(DeltaTarget target, Optional<String> writer) {
  /** As long as VACUUM keeps a table's own files by default, and waits for a running write. */
  public static final Duration RETENTION = Duration.ofDays(7);

  public static final String STARTING_ANEW =
      "rebuild the table with refresh=full; or overwrite it with its own rows, which keeps them and"
          + " forgets the tombstones (unset any stored merge options meanwhile).";

  private static final Logger LOG = LoggerFactory.getLogger(StateFolder.class);

  private static final String FLAG = "sluice.has_merge_state";
  private static final String MANIFEST = ".json";

  /** The end of the name of a file that says when the state was cleared. */
  private static final String CLEARED = ".cleared";

  private static final Pattern ENTRY = Pattern.compile("\\d{1,19}(\\.json|\\.cleared)?");

  /**
   * The step to take after a commit that clears the state. Its files stay for as long as a RESTORE
   * can undo that commit, so this notes the time, and deletes what earlier ones have left.
   */
  public Runnable retirement(TableDefinition table) {
    // Without random bits, so that it comes before the id of a merge that starts afresh.
    Path note = new Path(own(), TimedIds.firstAt(Instant.now()) + CLEARED);
    return () -> {
      quietly(() -> storage().replace(note, StoredFormat.CDC_STATE.write(Map.of())));
      sweep(MergeState.NONE, Optional.empty(), retainedSince(table));
    };
  }

  /** Whether the rows may have a state that no marker names, as after a RESTORE or CLONE. */
  public boolean mayHaveUnrecordedState(long version) {
    Optional<Rollback> last = lastRollback(0, version);
    return last.isPresent() && !(last.get() instanceof Rollback.Replacement);
  }

  /** The last RESTORE, CLONE or overwrite of the writer's rows among some versions. */
  public Optional<Rollback> lastRollback(long first, long last) {
    return target.place().get(() -> target.rollbacks().lastOrOverwriteAmong(first, last, writer));
  }

  /**
   * The table with a property that says whether the writer's rows have state. Unlike the marker, it
   * moves with a RESTORE or CLONE. It names no version, since each change conflicts with rivals.
   */
  public TableDefinition flagged(TableDefinition table, boolean hasState) {
    if (isFlaggedIn(table) == hasState) {
      return table;
    }
    Map<String, String> properties = new HashMap<>(table.properties());
    properties.put(flag(), Boolean.toString(hasState));
    properties.put(StoredFormat.TABLE_PROPERTY, Integer.toString(StoredFormat.TABLE.version()));
    return table.withProperties(properties);
  }

  /** What is left to compare when other writers have only set their flags. */
  public static TableDefinition withoutFlags(TableDefinition table) {
    Map<String, String> properties = new HashMap<>(table.properties());
    properties.keySet().removeIf(key -> key.startsWith(FLAG));
    properties.remove(StoredFormat.TABLE_PROPERTY);
    return table.withProperties(properties);
  }

  public boolean isFlaggedIn(TableDefinition table) {
    return table.isEnabled(flag());
  }

  private String flag() {
    return FLAG + writer.map(name -> "." + Names.folderFor(name)).orElse("");
  }

  /** Refuses a newer Sluice's state. One that is missing or damaged can still be cleared. */
  public void checkFormat(long id) {
    target.place().run(() -> storage().checkFormat(manifest(id), StoredFormat.CDC_STATE));
  }

  /** Deletes what writes that died have staged. */
  public void sweepStaging() {
    quietly(() -> deleteAll(entriesBefore(staging(), Instant.now().minus(RETENTION))));
  }

  /** What the merges of any writer staged, and have not touched since a time. */
  public UnusedFiles abandoned(Instant since) throws IOException {
    return UnusedFiles.idle(storage(), entriesBefore(staging(), since), since);
  }

  /** This writer's folder in any table. */
  Path locationIn(Path table) {
    return new Path(
        new Path(table, DeltaTarget.MERGE_STATE), writer.map(Names::folderFor).orElse("state"));
  }

  /** How far back a RESTORE of the table can reach. */
  public static Instant retainedSince(TableDefinition table) {
    return Instant.now().minus(Collections.max(List.of(RETENTION, FileHistory.retentionOf(table))));
  }

  public Path newStaging() {
    return new Path(staging(), Long.toString(TimedIds.next()));
  }

  public Path newRun() {
    return new Path(own(), Long.toString(TimedIds.next()));
  }

  public Path pathOf(Manifest.Run run, NewFile file) {
    return file.under(new Path(own(), run.folder()));
  }

  Optional<Manifest> read(long id) throws IOException {
    Optional<String> text = storage().readLine(manifest(id));
    try {

      return text.isEmpty()
          ? Optional.empty()
          : Optional.of(
              StoredFormat.CDC_STATE.read(text.get(), manifest(id).toString(), Manifest.class));
    } catch (JsonProcessingException malformed) {
      throw damaged("%d.json is malformed".formatted(id), malformed);
    }
  }

  boolean isWhole(Manifest manifest) throws IOException {
    return entries().stream()
        .map(Path::getName)
        .toList()
        .containsAll(manifest.runs().stream().map(Manifest.Run::folder).toList());
  }

  public void write(long id, Manifest manifest) {
    String text = StoredFormat.CDC_STATE.write(manifest);
    target.place().run(() -> storage().replace(manifest(id), text));
  }

  public void delete(long id) {
    quietly(() -> storage().delete(manifest(id)));
  }

  /** Deletes what neither the current version needs, nor one that was current since a time. */
  public void sweep(long currentId, Optional<Manifest> current, Instant before) {
    quietly(() -> deleteAll(unneeded(currentId, current, before)));
  }

  UnusedFiles superseded(long currentId, Optional<Manifest> current, Instant before)
      throws IOException {
    return UnusedFiles.of(storage(), unneeded(currentId, current, before));
  }

  private List<FileStatus> unneeded(long currentId, Optional<Manifest> current, Instant before)
      throws IOException {
    List<FileStatus> old = entriesBefore(own(), before);
    Set<String> needed = new HashSet<>();
    current.ifPresent(manifest -> needed.addAll(namesOf(currentId, manifest)));
    if (!old.isEmpty() && (current.isEmpty() || !TimedIds.timeOf(currentId).isBefore(before))) {
      needed.addAll(neededAt(before));
    }
    return old.stream().filter(entry -> !needed.contains(entry.getPath().getName())).toList();
  }

  /**
   * For the version that was current at a time. Its manifest need not be the last before then,
   * which a merge that died may have left; but the next one, committed or not, was made from it.
   */
  private Set<String> neededAt(Instant time) throws IOException {
    List<Path> newestFirst = new ArrayList<>(entries());
    newestFirst.sort(Comparator.comparing(StateFolder::idOf).reversed());
    List<Path> earlier = new ArrayList<>();
    long nextId = MergeState.NONE;
    for (Path entry : newestFirst) {
      if (TimedIds.timeOf(idOf(entry)).isBefore(time)) {
        earlier.add(entry);
      } else if (entry.getName().endsWith(MANIFEST)) {
        nextId = idOf(entry);
      }
    }
    Optional<Manifest> next = nextId == MergeState.NONE ? Optional.empty() : read(nextId);
    long generation = next.map(manifest -> manifest.generation() - 1).orElse(0L);
    Set<String> names = new HashSet<>();
    for (Path entry : earlier) {
      Optional<Manifest> manifest =
          entry.getName().endsWith(MANIFEST) ? read(idOf(entry)) : Optional.empty();
      if (entry.getName().endsWith(CLEARED)
          || (manifest.isPresent() && manifest.get().generation() < generation)) {
        break;
      }
      manifest.ifPresent(found -> names.addAll(namesOf(idOf(entry), found)));
    }
    return names;
  }

  public PipelineException damaged(String problem, @Nullable Throwable cause) {
    return target.refusal(
        ErrorCode.MERGE_STATE_CONFLICT,
        "its CDC state in %s/%s cannot be read: %s"
            .formatted(DeltaTarget.MERGE_STATE, own().getName(), problem),
        "Put that folder back as it was. Otherwise " + STARTING_ANEW,
        cause);
  }

  private Set<String> namesOf(long id, Manifest manifest) {
    Set<String> names = new HashSet<>(Set.of(manifest(id).getName()));
    manifest.runs().forEach(run -> names.add(run.folder()));
    return names;
  }

  private Storage storage() {
    return target.place().storage();
  }

  private Path own() {
    return locationIn(target.root());
  }

  private Path staging() {
    return new Path(own().getParent(), "staging");
  }

  private Path manifest(long id) {
    return new Path(own(), id + MANIFEST);
  }

  private List<FileStatus> entriesBefore(Path folder, Instant time) throws IOException {
    return storage().list(folder).stream()
        .filter(entry -> ENTRY.matcher(entry.getPath().getName()).matches())
        .filter(entry -> TimedIds.timeOf(idOf(entry.getPath())).isBefore(time))
        .toList();
  }

  private List<Path> entries() throws IOException {
    return entriesBefore(own(), Instant.MAX).stream().map(FileStatus::getPath).toList();
  }

  private void deleteAll(List<FileStatus> entries) throws IOException {
    for (FileStatus entry : entries) {
      storage().delete(entry.getPath());
    }
  }

  private static long idOf(Path entry) {
    return Long.parseLong(entry.getName().replace(MANIFEST, "").replace(CLEARED, ""));
  }

  /** Tidying never fails a write. */
  private void quietly(TargetLocation.Action step) {
    try {
      step.run();
    } catch (IOException | RuntimeException failure) {
      LOG.warn("Unused CDC state stays in {}", target.refusals().target(), failure);
    }
  }
}
