package io.sluice.ingest.landing;

import io.sluice.filesystem.Folders;
import io.sluice.ingest.schema.LandingFolder;
import io.sluice.spec.FileOptions;
import io.sluice.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.GlobPattern;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;

/** A source's path. Unless its globber is strict, a {@code *} spans folders, as in Auto Loader. */
public final class FileGlob {
  private static final Pattern FROM_FIRST_WILDCARD =
      Pattern.compile("(?s)^((?:[^\\\\*?\\[{]|\\\\.)*+)(.*)");

  private final String pattern;
  private final String belowFolder;
  private final boolean spansFolders;
  private final Storage storage;
  private final LandingFolder landing;

  public FileGlob(SparkSession session, String pattern, FileOptions options) throws IOException {
    this.pattern = pattern;
    Matcher parts = FROM_FIRST_WILDCARD.matcher(pattern);
    String fixed =
        parts.matches() && !parts.group(2).isEmpty()
            ? parts.group(1).replaceFirst("[^/]*$", "")
            : pattern;
    belowFolder = StringUtils.stripEnd(pattern.substring(fixed.length()), "/");
    spansFolders = options.isOff(FileOptions.STRICT_GLOBS) && belowFolder.contains("*");
    storage =
        new Storage(
            session, fixed.isEmpty() ? "." : fixed.replaceAll("\\\\(.)", "$1"), options.values());
    landing = new LandingFolder(storage.root());
  }

  /** The folder above the first wildcard, or the whole path if it has none. */
  public LandingFolder landing() {
    return landing;
  }

  Storage storage() {
    return storage;
  }

  boolean hasWildcard() {
    return !belowFolder.isEmpty();
  }

  /** The files and folders that it matches now, without those that are hidden. */
  public List<FileStatus> matches() throws IOException {
    if (spansFolders) {
      List<FileStatus> found = new ArrayList<>();
      collect(storage.files(), storage.root(), new GlobPattern(belowFolder), found);
      return found;
    }
    return Stream.ofNullable(storage.files().globStatus(new Path(pattern)))
        .flatMap(Arrays::stream)
        .filter(match -> landing.shows(match.getPath()))
        .toList();
  }

  private void collect(FileSystem files, Path folder, GlobPattern glob, List<FileStatus> found)
      throws IOException {
    for (FileStatus entry : Folders.list(files, folder)) {
      if (!landing.shows(entry.getPath())) {
        continue;
      }
      if (glob.matches(landing.relative(entry.getPath()))) {
        found.add(entry);
      } else if (entry.isDirectory()) {
        collect(files, entry.getPath(), glob, found);
      }
    }
  }

  /** Whether a file at that place would be matched, or lie in a folder that is. */
  boolean reaches(Path file) {
    String relative = landing.relative(file);
    if (relative.startsWith("/") || !landing.shows(file)) {
      return false;
    }
    GlobPattern glob = new GlobPattern(belowFolder);
    int depth = StringUtils.countMatches(belowFolder, '/');
    List<String> names = List.of(relative.split("/", -1));
    for (int last = 0; last < names.size(); last++) {
      if ((spansFolders || last == depth)
          && glob.matches(String.join("/", names.subList(0, last + 1)))) {
        return true;
      }
    }
    return !hasWildcard();
  }
}
