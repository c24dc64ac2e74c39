package io.sluice.format.delta.table;

import io.sluice.datafile.FilePlan;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.filesystem.Folders;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.files.FolderContents;
import io.sluice.format.files.FolderJournal;
import io.sluice.storage.Storage;
import io.sluice.storage.TargetLocation;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** A table's folder as files: what else is in it, and which files are a write's. */
public final class TableFolder {

  public static final String DELTA_LOG = "_delta_log";
  private static final Set<String> DELTA_FOLDERS =
      Set.of(DELTA_LOG, "_change_data", "_symlink_format_manifest");

  private final Storage storage;
  private final Refusals refusals;
  private final Path root;
  private final FileSystem files;

  TableFolder(TargetLocation place) {
    this.storage = place.storage();
    this.refusals = place.refusals();
    this.root = storage.root();
    this.files = storage.files();
  }

  boolean exists() throws IOException {
    return files.exists(root);
  }

  /** A new table would hide a stranger's files, and VACUUM would then delete them. */
  void checkFreeForNewTable() throws IOException {
    Path above = root;
    while (above.getName().contains("=")) {
      above = above.getParent();
      if (files.exists(new Path(above, DELTA_LOG))) {
        throw refusals.of(
            ErrorCode.TARGET_NOT_DELTA,
            "it is a partition's folder in the table '%s'".formatted(above.getName()),
            "Write to the table's own folder; replaceWhere replaces one partition.");
      }
    }
    long dropped = TableDrop.unfinishedSince(storage).orElse(Long.MIN_VALUE);
    Optional<Path> foreign =
        findFile(
            root,
            folder -> !isKeptAside(folder),
            (file, modified) ->
                !isHidden(file) && !file.getName().contains(FilePlan.MARK) && modified > dropped);
    // Another engine that is creating the table makes the log's folder before its data files.
    if (foreign.isPresent() && !files.exists(new Path(root, DELTA_LOG))) {
      throw notDelta(
          foreign.get(), "Choose an empty folder, or convert the files with CONVERT TO DELTA.");
    }
  }

  /** Where Delta's writers put data files: "" or a relative path that ends in a slash. */
  public static Pattern dataFolders(TableDefinition table) {
    int randomLength =
        Integer.parseInt(table.properties().getOrDefault("delta.randomPrefixLength", "2"));
    return Pattern.compile("(data/)?([^/=]+=[^/]*/)*|[A-Za-z0-9]{" + randomLength + "}/");
  }

  void checkHoldsOnlyTheTable(TableDefinition table) throws IOException {
    Pattern deltasFolders = dataFolders(table);
    Predicate<Path> isDeltasOwn =
        folder -> root.equals(folder.getParent()) && DELTA_FOLDERS.contains(folder.getName());
    Predicate<Path> isInDataFolder =
        file -> deltasFolders.matcher(relative(file).replaceFirst("[^/]*$", "")).matches();
    Optional<Path> foreign =
        findFile(
            root,
            folder -> !isKeptAside(folder) && !isDeltasOwn.test(folder),
            (file, modified) ->
                !isHidden(file) && !(isDataFile(file) && isInDataFolder.test(file)));
    if (foreign.isPresent()) {
      throw notDelta(
          foreign.get(),
          "Move it out of the folder, or use reset_mode=truncate, which deletes no files.");
    }
  }

  /** The files of one write, wherever its tasks put them. */
  List<Path> filesOf(String writeId) throws IOException {
    List<Path> found = new ArrayList<>();
    findFile(
        root,
        folder -> folder.getName().contains("="),
        (file, modified) -> {
          if (file.getName().contains(writeId)) {
            found.add(file);
          }
          return false;
        });
    return found;
  }

  /** A folder such as {@code _checkpoint}: no reader or VACUUM takes it for part of the table. */
  boolean isKeptAside(Path folder) {
    String name = folder.getName();
    return root.equals(folder.getParent())
        && Folders.isHidden(name)
        && !DELTA_FOLDERS.contains(name)
        && !name.equals(FolderJournal.FOLDER)
        && !name.equals(FolderContents.SPARK_LOG);
  }

  private Optional<Path> findFile(
      Path folder, Predicate<Path> enter, BiPredicate<Path, Long> wanted) throws IOException {
    for (FileStatus entry : Folders.list(files, folder)) {
      Path path = entry.getPath();
      Optional<Path> found;
      if (entry.isDirectory()) {
        found = enter.test(path) ? findFile(path, enter, wanted) : Optional.empty();
      } else {
        found =
            wanted.test(path, entry.getModificationTime()) ? Optional.of(path) : Optional.empty();
      }
      if (found.isPresent()) {
        return found;
      }
    }
    return Optional.empty();
  }

  private String relative(Path file) {
    return file.equals(root) ? file.getName() : root.toUri().relativize(file.toUri()).getPath();
  }

  public static boolean isDataFile(Path file) {
    return file.getName().endsWith(".parquet") || file.getName().startsWith("deletion_vector_");
  }

  private static boolean isHidden(Path file) {
    return file.getName().startsWith(".") || file.getName().equals("_SUCCESS");
  }

  private PipelineException notDelta(Path file, String remedy) {
    return refusals.of(
        ErrorCode.TARGET_NOT_DELTA,
        "the location holds '%s', which is no part of a Delta table there"
            .formatted(relative(file)),
        remedy);
  }
}
