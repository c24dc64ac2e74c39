package io.sluice.format.delta.history;

import io.delta.storage.CloseableIterator;
import io.sluice.filesystem.Parallel;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.log.TableFiles;
import io.sluice.format.delta.log.TableLog;
import io.sluice.format.delta.logstore.LogStores;
import io.sluice.format.delta.protocol.TableDefinition;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.delta.DeltaConfigs;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddCDCFile;
import org.apache.spark.sql.delta.actions.DeletionVectorDescriptor;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.delta.actions.RemoveFile;

/**
 * What a table's log remembers about the files in its folder.
 *
 * @param listed the files that a listing found, by relative paths that are not encoded
 */
public record FileHistory(TableLog log, Set<String> listed) {
  private static final Duration DEFAULT_RETENTION = Duration.ofDays(7);
  private static final Pattern COMMIT_FILE = Pattern.compile("\\d{20}\\.json");
  private static final int COMMITS_AT_ONCE = 256;

  /**
   * Stands for the folder of a file that is not listed under the log's path. The path may be
   * absolute, or the file system may spell it in another case or encoding, so the name decides.
   */
  private static final String ANY_FOLDER = "//";

  /**
   * The last that the log has heard of a file.
   *
   * @param lastVersion of any commit that names it; -1 if only a checkpoint does
   * @param lastChange of a commit that gives it to streams or the change feed; -1 if none does
   */
  public record Trace(Instant lastUsed, long lastVersion, long lastChange) {
    static final Trace IN_USE = new Trace(Instant.MAX, -1, -1);

    Trace latest(Trace other) {
      return new Trace(
          lastUsed.isAfter(other.lastUsed) ? lastUsed : other.lastUsed,
          Math.max(lastVersion, other.lastVersion),
          Math.max(lastChange, other.lastChange));
    }
  }

  /** How long the table promises to keep the files that it has removed. */
  public static Duration retentionOf(TableDefinition table) {
    return table.properties().entrySet().stream()
        .filter(
            property -> property.getKey().equalsIgnoreCase("delta.deletedFileRetentionDuration"))
        .map(property -> DeltaConfigs.parseCalendarInterval(property.getValue()))
        .map(interval -> Duration.ofMillis(DeltaConfigs.getMilliSeconds(interval)))
        .findFirst()
        .orElse(DEFAULT_RETENTION);
  }

  /** The listed files that a snapshot does not use. */
  public List<String> unusedBy(DeltaSnapshot snapshot) {
    Set<String> live = new HashSet<>();
    snapshot.forEachFile(file -> live.addAll(keysOf(TableFiles.actionOf(file))));
    return listed.stream().filter(path -> keysOf(path).noneMatch(live::contains)).toList();
  }

  /** The listed files that no commit after a version names. */
  public List<String> unnamedAfter(long version) throws IOException {
    Set<String> named = ConcurrentHashMap.newKeySet();
    Parallel.forEach(
        commitsNewestFirst().stream().filter(commit -> versionOf(commit) > version).toList(),
        commit -> read(commit, version, (action, trace) -> named.addAll(keysOf(action))));
    return listed.stream().filter(path -> keysOf(path).noneMatch(named::contains)).toList();
  }

  /**
   * The traces of those paths that the log names. Commits are read from the newest back, as far as
   * a given version and until every path is found.
   */
  public Map<String, Trace> trace(List<String> paths, long backTo) throws IOException {
    Snapshot snapshot = log.sparkSnapshot();
    snapshot.deltaLog().protocolWrite(snapshot.protocol());
    Map<String, List<String>> wanted = new HashMap<>();
    paths.forEach(
        path ->
            keysOf(path)
                .forEach(key -> wanted.computeIfAbsent(key, first -> new ArrayList<>()).add(path)));
    Map<String, Trace> traces = new ConcurrentHashMap<>();
    BiConsumer<FileAction, Trace> note =
        (action, trace) ->
            keysOf(action).stream()
                .flatMap(key -> wanted.getOrDefault(key, List.of()).stream())
                .forEach(path -> traces.merge(path, trace, Trace::latest));
    snapshot.allFiles().toLocalIterator().forEachRemaining(file -> note.accept(file, Trace.IN_USE));
    List<FileStatus> commits = commitsNewestFirst();
    for (int first = 0;
        first < commits.size()
            && (traces.size() < paths.size() || versionOf(commits.get(first)) >= backTo);
        first += COMMITS_AT_ONCE) {
      Parallel.forEach(
          commits.subList(first, Math.min(first + COMMITS_AT_ONCE, commits.size())),
          commit -> read(commit, snapshot.version(), note));
    }
    // A table may keep its tombstones for longer than its commits.
    if (traces.size() < paths.size()) {
      snapshot
          .tombstones()
          .toLocalIterator()
          .forEachRemaining(
              file ->
                  note.accept(file, new Trace(Instant.ofEpochMilli(file.delTimestamp()), -1, -1)));
    }
    return traces;
  }

  private void read(FileStatus commit, long knownVersion, BiConsumer<FileAction, Trace> note)
      throws IOException {
    long version = versionOf(commit);
    try (CloseableIterator<String> lines =
        LogStores.of(log.session()).read(commit.getPath(), log.configuration())) {
      while (lines.hasNext()) {
        String line = lines.next();
        if (!line.isBlank() && Action.fromJson(line) instanceof FileAction action) {
          long millis =
              Math.max(
                  commit.getModificationTime(),
                  action instanceof RemoveFile removal ? removal.delTimestamp() : 0);
          boolean isChange = action.dataChange() || action instanceof AddCDCFile;
          note.accept(
              action,
              version > knownVersion
                  ? Trace.IN_USE
                  : new Trace(Instant.ofEpochMilli(millis), version, isChange ? version : -1));
        }
      }
    }
  }

  private List<FileStatus> commitsNewestFirst() throws IOException {
    List<FileStatus> commits = new ArrayList<>();
    LogStores.of(log.session())
        .listFrom(new Path(log.root(), "_delta_log/0"), log.configuration())
        .forEachRemaining(commits::add);
    commits.removeIf(file -> !COMMIT_FILE.matcher(file.getPath().getName()).matches());
    commits.sort(Comparator.comparingLong(FileHistory::versionOf).reversed());
    return commits;
  }

  private static long versionOf(FileStatus commit) {
    return Long.parseLong(commit.getPath().getName().replace(".json", ""));
  }

  private static Stream<String> keysOf(String path) {
    return Stream.of(path, inAnyFolder(path));
  }

  private static String inAnyFolder(String path) {
    return ANY_FOLDER + path.substring(path.lastIndexOf('/') + 1);
  }

  private List<String> keysOf(FileAction action) {
    String path = Objects.requireNonNullElse(URI.create(action.path()).getPath(), action.path());
    String key = listed.contains(path) ? path : inAnyFolder(path);
    DeletionVectorDescriptor vector = action.deletionVector();
    return vector != null && vector.isOnDisk()
        ? List.of(key, ANY_FOLDER + vector.absolutePath(log.root()).getName())
        : List.of(key);
  }
}
