package io.sluice.format.files;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.sluice.datafile.NewFile;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.filesystem.Parallel;
import io.sluice.storage.Storage;
import io.sluice.storage.TargetLocation;
import io.sluice.stored.StoredFormat;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The numbered entries in a folder's {@code _sluice}, of which only the last matters. */
public final class FolderJournal {
  public static final String FOLDER = "_sluice";

  private static final Logger LOG = LoggerFactory.getLogger(FolderJournal.class);
  private static final StoredFormat FORMAT = StoredFormat.FOLDER_JOURNAL;
  private static final Pattern ENTRY = Pattern.compile("\\d{20}");
  // Older entries stay a while: only their names keep a slow rival from taking a used number.
  private static final int ENTRIES_KEPT = 100;

  private final Storage storage;
  private final Refusals refusals;
  private final Path folder;

  FolderJournal(TargetLocation place) {
    this.storage = place.storage();
    this.refusals = place.refusals();
    this.folder = new Path(storage.root(), FOLDER);
  }

  Path folder() {
    return folder;
  }

  FolderState latest() throws IOException {
    List<Path> entries = entries();
    if (entries.isEmpty()) {
      return FolderState.NONE;
    }
    Path last = entries.get(entries.size() - 1);
    Optional<String> text = storage.readLineOfCreated(last);
    return text.isPresent() ? parse(last, text.get()) : FolderState.NONE;
  }

  /** False if a rival committed first. A repeated upload may find its own first try there. */
  boolean record(FolderState state) throws IOException {
    return storage.create(entry(state.version()), FORMAT.write(state)) || holds(state);
  }

  /** Whether this very entry is there, although recording it raised an error. */
  boolean holds(FolderState state) throws IOException {
    return storage
        .readLineOfCreated(entry(state.version()))
        .equals(Optional.of(FORMAT.write(state)));
  }

  /** New files come before old ones go, so that no row is ever in neither. Safe to repeat. */
  void finish(FolderState state) throws IOException {
    FileSystem files = storage.files();
    if (state.version() < 0 || !files.exists(new Path(folder, state.staging()))) {
      return;
    }
    Path staging = new Path(folder, state.staging());
    for (String file : state.added()) {
      move(NewFile.resolve(staging, file), NewFile.resolve(storage.root(), file));
    }
    if (!storage.renamesAtomically()) {
      deleteIfReplaced(state);
    }
    for (String file : state.removed()) {
      storage.delete(NewFile.resolve(storage.root(), file));
    }
    storage.delete(staging);
    try {
      if (state.version() >= ENTRIES_KEPT) {
        storage.delete(entry(state.version() - ENTRIES_KEPT));
      }
    } catch (IOException failure) {
      LOG.warn("An old journal entry stays in {}", refusals.target(), failure);
    }
  }

  /** The last entry goes last, or an older one would bring its transaction ids back. */
  void delete() throws IOException {
    List<Path> entries = entries();
    Parallel.forEach(entries.subList(0, Math.max(0, entries.size() - 1)), storage::delete);
    storage.delete(folder);
  }

  private List<Path> entries() throws IOException {
    return storage.list(folder).stream()
        .map(FileStatus::getPath)
        .filter(path -> ENTRY.matcher(path.getName()).matches())
        .sorted(Comparator.comparing(Path::getName))
        .toList();
  }

  /** A file that is no longer staged was moved by an earlier try, or by a rival. */
  private void move(Path from, Path to) throws IOException {
    FileSystem files = storage.files();
    try {
      if (!files.exists(from) || (files.mkdirs(to.getParent()) && files.rename(from, to))) {
        return;
      }
    } catch (IOException failure) {
      // Each file system has its own error for a rival that moves the file at the same time.
      if (isMoved(from, to)) {
        return;
      }
      throw failure;
    }
    if (!isMoved(from, to)) {
      throw new IOException("Could not move %s into place".formatted(from.getName()));
    }
  }

  /** An object store copies and then deletes, so a crash can leave the file in both places. */
  private boolean isMoved(Path from, Path to) throws IOException {
    FileSystem files = storage.files();
    try {
      return files.getFileStatus(from).getLen() == files.getFileStatus(to).getLen();
    } catch (FileNotFoundException eitherIsMissing) {
      return !files.exists(from);
    }
  }

  /**
   * A slow copy can land after a rival has finished this commit, and a later one has replaced it.
   */
  private void deleteIfReplaced(FolderState state) throws IOException {
    Set<String> added = Set.copyOf(state.added());
    for (long version = state.version() + 1; ; version++) {
      Optional<String> later = storage.readLineOfCreated(entry(version));
      if (later.isEmpty()) {
        return;
      }
      for (String file : parse(entry(version), later.get()).removed()) {
        if (added.contains(file)) {
          storage.delete(NewFile.resolve(storage.root(), file));
        }
      }
    }
  }

  private Path entry(long version) {
    return new Path(folder, String.format(Locale.ROOT, "%020d", version));
  }

  private FolderState parse(Path entry, String text) {
    try {
      return FORMAT.read(text, entry.toString(), FolderState.class);
    } catch (JsonProcessingException malformed) {
      throw refusals.of(
          ErrorCode.TARGET_NOT_FILES,
          "%s/%s is no journal entry".formatted(FOLDER, entry.getName()),
          "Restore the file, or choose another folder.",
          malformed);
    }
  }
}
