package io.sluice.frontend.dlt;

import io.sluice.definition.yaml.DefinitionPaths;
import io.sluice.definition.yaml.SqlMistake;
import io.sluice.definition.yaml.Yaml;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The format of a {@code read_files} that names none: that of its path, its filter, or the files
 * that are there. Loading asks no server, so only a local folder is looked into.
 */
record FormatByEnding(DefinitionPaths paths) {
  private static final Pattern ENDING =
      Pattern.compile("(?i)\\.(csv|json|jsonl|ndjson|parquet|avro|orc|xml|xlsx)(\\.gz)?$");
  private static final int MOST_FILES = 1000;
  private static final String UNKNOWN = "unknown";

  /** The filter is the call's {@code pathGlobFilter}. */
  String of(Yaml.Text path, Optional<String> filter) {
    Optional<String> stated = formatOf(path.text()).or(() -> filter.flatMap(this::formatOf));
    if (stated.isPresent()) {
      return stated.get();
    }
    String mounted = paths.mounted(path).text().replaceFirst("(?i)^file:/+", "/");
    if (mounted.matches("(?s)[A-Za-z][\\w+.-]*:/.*")) {
      throw mistake(path, "only a local folder's files can tell it");
    }
    Set<String> found;
    try {
      found = formatsAt(mounted, filter.orElse("*"));
    } catch (IOException | UncheckedIOException | IllegalArgumentException unreadable) {
      throw mistake(path, "its files cannot be listed");
    }
    if (found.isEmpty()) {
      throw mistake(path, "there is no file to tell it");
    }
    if (found.size() > 1 || found.contains(UNKNOWN)) {
      throw mistake(path, "the endings of its files are " + String.join(" and ", found));
    }
    return found.iterator().next();
  }

  private Set<String> formatsAt(String glob, String filter) throws IOException {
    String fixed = glob.replaceFirst("(?s)[^/]*[*?\\[{].*", "");
    Path start = paths.folder().resolve(fixed).normalize();
    if (!Files.exists(start)) {
      return Set.of();
    }
    String rest = glob.substring(fixed.length()).replaceFirst("/+$", "");
    List<PathMatcher> places =
        rest.isEmpty() ? List.of(file -> true) : List.of(matcher(rest), matcher(rest + "/**"));
    PathMatcher names = matcher(filter);
    try (Stream<Path> files = Files.walk(start, FileVisitOption.FOLLOW_LINKS)) {
      return files
          .filter(file -> Files.isRegularFile(file) && names.matches(file.getFileName()))
          .map(start::relativize)
          .filter(file -> !file.toString().matches("(?s)(.*/)?[._].*"))
          .filter(file -> places.stream().anyMatch(place -> place.matches(file)))
          .limit(MOST_FILES)
          .map(file -> formatOf(file.toString()).orElse(UNKNOWN))
          .collect(Collectors.toCollection(TreeSet::new));
    }
  }

  private PathMatcher matcher(String glob) {
    return paths.folder().getFileSystem().getPathMatcher("glob:" + glob);
  }

  private Optional<String> formatOf(String name) {
    Matcher ending = ENDING.matcher(name);
    if (!ending.find()) {
      return Optional.empty();
    }
    String format = ending.group(1).toLowerCase(Locale.ROOT);
    return Optional.of(format.contains("json") ? "json" : format.replace("xlsx", "excel"));
  }

  private static SqlMistake mistake(Yaml.Text path, String reason) {
    return new SqlMistake(
        path.location(),
        "the call names no format, and " + reason,
        "Add one, as in read_files(path, format => 'csv').");
  }
}
