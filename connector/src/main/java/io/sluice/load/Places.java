package io.sluice.load;

import io.sluice.spec.Names;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Makes the paths of a definition absolute. A relative one starts at the pipeline's folder. */
final class Places {
  private static final Pattern URI = Pattern.compile("[A-Za-z][A-Za-z0-9+.-]*:/.*", Pattern.DOTALL);
  private static final Pattern LOCAL_SCHEME = Pattern.compile("(?i)^file:/+");
  private static final Pattern FROM_FIRST_WILDCARD = Pattern.compile("[^/]*[*?\\[{].*");

  private final Path folder;
  private final Path workingDirectory;
  private final Problems problems;

  Places(Path folder, Path workingDirectory, Problems problems) {
    this.folder = folder;
    this.workingDirectory = workingDirectory;
    this.problems = problems;
  }

  Optional<String> target(Yaml.Text path) {
    return isUri(path.text())
        ? Optional.of(path.text())
        : local(path).map(local -> folder.resolve(local).normalize().toString());
  }

  /** Takes the {@link #identity} of each table that the pipeline writes. */
  Optional<String> deltaSource(Yaml.Text path, Set<String> written) {
    return isUri(path.text())
        ? Optional.of(path.text())
        : local(path).map(local -> base(path, written).resolve(local).normalize().toString());
  }

  /** A glob pattern. Only what the user wrote may hold wildcards, never the folders above it. */
  Optional<String> fileSource(Yaml.Text path, Set<String> written) {
    if (isUri(path.text())) {
      return Optional.of(path.text());
    }
    return local(path)
        .map(
            local -> {
              Path base = base(path, written);
              return Files.exists(base.resolve(local))
                  ? Names.literalGlob(base.resolve(local).normalize().toString())
                  : Path.of(Names.literalGlob(base.toString()))
                      .resolve(local)
                      .normalize()
                      .toString();
            });
  }

  /** Equal for two spellings of one absolute location, and a prefix of what lies inside it. */
  static String identity(String location) {
    String path = LOCAL_SCHEME.matcher(location).replaceFirst("/");
    String resolved = isUri(path) ? path : realPath(Path.of(path).normalize()).toString();
    return resolved.replaceFirst("/*$", "/");
  }

  /** Someone who types a path after --var may mean it from where they stand. */
  private Path base(Yaml.Text path, Set<String> written) {
    if (!path.fromCommandLine()
        || written.contains(identity(folder.resolve(path.text()).toString()))) {
      return folder;
    }
    String fixed = FROM_FIRST_WILDCARD.matcher(path.text()).replaceFirst("");
    Path typed = realPath(workingDirectory.resolve(fixed).normalize());
    Path declared = realPath(folder.resolve(fixed).normalize());
    if (fixed.isEmpty() || typed.equals(declared) || !Files.exists(typed)) {
      return folder;
    }
    if (Files.exists(declared)) {
      problems.invalid(
          path.location(),
          "the path from --var could be '%s' or '%s'".formatted(typed, declared),
          "Give --var an absolute path.");
    }
    return workingDirectory;
  }

  private Optional<Path> local(Yaml.Text path) {
    if (path.text().equals("~") || path.text().startsWith("~/")) {
      problems.invalid(
          path.location(),
          "'~' is not expanded in a path",
          "Write ${vars.HOME} in the file, or $HOME on the command line.");
      return Optional.empty();
    }
    try {
      return Optional.of(Path.of(path.text()));
    } catch (InvalidPathException invalid) {
      problems.invalid(
          path.location(), "the path is not valid: " + invalid.getReason(), "Correct it.");
      return Optional.empty();
    }
  }

  private static boolean isUri(String path) {
    return URI.matcher(path).matches();
  }

  /** Follows links as far as the path exists. */
  private static Path realPath(Path path) {
    try {
      return path.toRealPath();
    } catch (IOException missing) {
      Path parent = path.getParent();
      return parent == null ? path : realPath(parent).resolve(path.getFileName());
    }
  }
}
