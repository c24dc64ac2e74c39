package io.sluice.format.delta.logstore;

import io.delta.kernel.utils.FileStatus;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.fs.Path;

/**
 * Lists the end of a Delta log on a local disk, where Hadoop would look at every file of its
 * history.
 *
 * <p>Only the last version that this process has seen is remembered. While no commit follows it,
 * the files are looked up by name. Any surprise leads to a real listing, which also finds gaps.
 */
public final class LocalLogListing {
  private static final int MOST_LOOKED_UP = 200;
  private static final int MOST_TABLES = 10_000;
  private static final String COMMIT = ".json";
  private static final String CHECKPOINT = ".checkpoint.parquet";
  private static final Pattern PREFIX = Pattern.compile("\\d{20}\\.");
  private static final Pattern COMMIT_NAME = Pattern.compile("\\d{20}\\.json");
  static final Set<String> OWN_DISKS =
      Set.of("apfs", "btrfs", "ext3", "ext4", "overlay", "tmpfs", "xfs", "zfs");
  private static final Map<Path, Long> LAST_SEEN = new ConcurrentHashMap<>();

  private final Path folder;
  private final File directory;

  private LocalLogListing(Path folder) {
    this.folder = folder;
    this.directory = new File(folder.toUri().getPath());
  }

  /**
   * In the order of their names. Empty if the folder cannot be listed, which the store explains.
   */
  public static Optional<Iterator<FileStatus>> from(Path first) {
    LocalLogListing listing = new LocalLogListing(first.getParent());
    return listing.lookedUp(first.getName()).or(() -> listing.listed(first.getName()));
  }

  public static void wrote(Path file) {
    if (COMMIT_NAME.matcher(file.getName()).matches()) {
      long version = versionOf(file.getName());
      LAST_SEEN.replace(file.getParent(), version - 1, version);
    }
  }

  private Optional<Iterator<FileStatus>> lookedUp(String prefix) {
    Long last = LAST_SEEN.get(folder);
    if (last == null || !PREFIX.matcher(prefix).matches()) {
      return Optional.empty();
    }
    long first = versionOf(prefix);
    if (first > last || last - first > MOST_LOOKED_UP || !isLast(last)) {
      return Optional.empty();
    }
    List<FileStatus> files = new ArrayList<>();
    for (long version = first; version <= last; version++) {
      String stem = stemOf(version);
      Optional<FileStatus> checkpoint = statusOf(stem + CHECKPOINT);
      Optional<FileStatus> commit = statusOf(stem + COMMIT);
      // Other kinds of checkpoint have names that cannot be guessed.
      if (commit.isEmpty() || (version == first && first > 0 && checkpoint.isEmpty())) {
        return Optional.empty();
      }
      checkpoint.ifPresent(files::add);
      statusOf(stem + ".crc").ifPresent(files::add);
      files.add(commit.get());
    }
    return Optional.of(files.iterator());
  }

  private boolean isLast(long version) {
    return Files.notExists(directory.toPath().resolve(stemOf(version + 1) + COMMIT));
  }

  /** A network mount may remember that a name was missing, and so hide another machine's commit. */
  private boolean isOnOwnDisk() {
    try {
      return OWN_DISKS.contains(Files.getFileStore(directory.toPath()).type());
    } catch (IOException unknown) {
      return false;
    }
  }

  /** Lazy, because the removal of expired files stops at the first that is young. */
  private Optional<Iterator<FileStatus>> listed(String from) {
    LAST_SEEN.remove(folder);
    String[] all = directory.list();
    if (all == null) {
      return Optional.empty();
    }
    List<String> names =
        Arrays.stream(all).filter(name -> name.compareTo(from) >= 0).sorted().toList();
    if (LAST_SEEN.size() >= MOST_TABLES) {
      LAST_SEEN.clear();
    }
    Optional<String> last =
        IntStream.iterate(names.size() - 1, index -> index >= 0, index -> index - 1)
            .mapToObj(names::get)
            .filter(COMMIT_NAME.asMatchPredicate())
            .findFirst();
    if (last.isPresent() && isOnOwnDisk()) {
      LAST_SEEN.put(folder, versionOf(last.get()));
    }
    return Optional.of(names.stream().map(this::statusOf).flatMap(Optional::stream).iterator());
  }

  private Optional<FileStatus> statusOf(String name) {
    try {
      BasicFileAttributes file =
          Files.readAttributes(directory.toPath().resolve(name), BasicFileAttributes.class);
      return Optional.of(
          FileStatus.of(folder + "/" + name, file.size(), file.lastModifiedTime().toMillis()));
    } catch (NoSuchFileException missing) {
      return Optional.empty();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static long versionOf(String name) {
    return Long.parseLong(name, 0, name.indexOf('.'), 10);
  }

  private static String stemOf(long version) {
    return StringUtils.leftPad(Long.toString(version), 20, '0');
  }
}
