package io.sluice.definition.yaml;

import io.sluice.error.Limit;
import io.sluice.error.Location;
import io.sluice.name.Names;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/**
 * Makes the paths of a definition absolute. A relative one starts at the pipeline's folder.
 *
 * @param mounts each gives the folder or URI that stands for the paths under a prefix
 */
public record DefinitionPaths(
    Path folder, Path workingDirectory, Map<String, String> mounts, Problems problems) {
  private static final Pattern URI = Pattern.compile("[A-Za-z][A-Za-z0-9+.-]*:/.*", Pattern.DOTALL);
  private static final Pattern LOCAL_SCHEME = Pattern.compile("(?i)^file:/+");
  private static final Pattern FROM_FIRST_WILDCARD = Pattern.compile("[^/]*[*?\\[{].*");

  public Optional<String> target(Yaml.Text given) {
    Yaml.Text path = mounted(given);
    return isUri(path.text())
        ? uri(path)
        : local(path).map(local -> folder.resolve(local).normalize().toString());
  }

  /** The root is locked and updated as a local folder is, which a mounted disk can be. */
  public Optional<Path> localFolder(Yaml.Text path) {
    Optional<String> resolved =
        target(path).map(text -> LOCAL_SCHEME.matcher(text).replaceFirst("/"));
    if (resolved.filter(DefinitionPaths::isUri).isPresent()) {
      problems.unsupported(
          path.location(),
          "a URI as the root",
          "Choose a folder with --root, or give the prefix one with --mount. Sinks and"
              + " checkpoint_path take URIs.");
      return Optional.empty();
    }
    return resolved.map(Path::of);
  }

  /** Takes the {@link #identity} of each table that the pipeline writes. */
  public Optional<String> deltaSource(Yaml.Text given, Set<String> written) {
    Yaml.Text path = mounted(given);
    return isUri(path.text())
        ? uri(path)
        : local(path).map(local -> base(path, written).resolve(local).normalize().toString());
  }

  /** A glob pattern. Only what the user wrote may hold wildcards, never the folders above it. */
  public Optional<String> fileSource(Yaml.Text given, Set<String> written) {
    Yaml.Text path = mounted(given);
    return isUri(path.text())
        ? uri(path)
        : local(path).map(local -> glob(base(path, written), local));
  }

  private static String glob(Path base, Path local) {
    return Files.exists(base.resolve(local))
        ? Names.literalGlob(base.resolve(local).normalize().toString())
        : Path.of(Names.literalGlob(base.toString())).resolve(local).normalize().toString();
  }

  /** Equal for two spellings of one absolute location, and a prefix of what lies inside it. */
  public static String identity(String location) {
    return identity(location, new HashMap<>());
  }

  /** Takes what earlier calls found, so that thousands of tables cost few looks at the disk. */
  public static String identity(String location, Map<Path, Optional<Path>> realPaths) {
    String path = LOCAL_SCHEME.matcher(location).replaceFirst("/");
    String resolved =
        isUri(path) ? path : realPath(Path.of(path).normalize(), realPaths).toString();
    return StringUtils.stripEnd(resolved, "/") + "/";
  }

  /** The same for a project wherever its folder is, and without a password. */
  public String portable(String path) {
    return portable(folder, path);
  }

  /** For the project in this folder. */
  public static String portable(Path folder, String path) {
    return path.startsWith(folder + "/")
        ? "." + path.substring(folder.toString().length())
        : path.replaceFirst("(://[^/:@]*):[^@]*@", "$1@");
  }

  /** Reports text that this system cannot take for a path, such as one with a NUL in it. */
  public static Optional<Path> pathOf(Yaml.Text path, Problems problems) {
    LoadBudget.require(Limit.PATH, path.text().length(), path.location());
    try {
      return Optional.of(Path.of(path.text()));
    } catch (InvalidPathException invalid) {
      problems.invalid(
          path.location(), "the path is not valid: " + invalid.getReason(), "Correct it.");
      return Optional.empty();
    }
  }

  /** The folder for each prefix that is mounted on this machine. */
  public Map<String, String> localMounts(Location at) {
    Map<String, String> local = new LinkedHashMap<>();
    for (String given : mounts.keySet()) {
      String prefix = given.replaceFirst("/+$", "");
      String place = mounted(new Yaml.Text(prefix, at)).text();
      if (!prefix.isEmpty() && place.startsWith("/")) {
        // Databricks shows its file system to Python as a folder.
        local.put(prefix.replaceFirst("^dbfs:/*", "/dbfs/").replaceFirst("/$", ""), place);
      }
    }
    return local;
  }

  public Yaml.Text mounted(Yaml.Text path) {
    String text = path.text();
    LoadBudget.require(Limit.PATH, text.length(), path.location());
    return mounts.entrySet().stream()
        .map(mount -> Map.entry(mount.getKey().replaceFirst("/+$", ""), mount.getValue()))
        .filter(mount -> (text + "/").startsWith(mount.getKey() + "/"))
        .max(Comparator.comparingInt(mount -> mount.getKey().length()))
        .map(
            mount ->
                (isUri(mount.getValue())
                        ? mount.getValue().replaceFirst("/+$", "")
                        : workingDirectory.resolve(mount.getValue()).toString())
                    + text.substring(mount.getKey().length()))
        .map(moved -> new Yaml.Text(moved, path.location()))
        .orElse(path);
  }

  /** Someone who types a path after --var may mean it from where they stand. */
  private Path base(Yaml.Text path, Set<String> written) {
    if (!path.is(Yaml.Trait.FROM_COMMAND_LINE)
        || written.contains(identity(folder.resolve(path.text()).toString()))) {
      return folder;
    }
    String fixed = FROM_FIRST_WILDCARD.matcher(path.text()).replaceFirst("");
    Path typed = realPath(workingDirectory.resolve(fixed).normalize(), new HashMap<>());
    Path declared = realPath(folder.resolve(fixed).normalize(), new HashMap<>());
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
    return pathOf(path, problems);
  }

  /** One of the scheme file is compared with local paths. */
  private Optional<String> uri(Yaml.Text path) {
    return Optional.of(path.text())
        .filter(text -> !LOCAL_SCHEME.matcher(text).find() || pathOf(path, problems).isPresent());
  }

  private static boolean isUri(String path) {
    return URI.matcher(path).matches();
  }

  private static Path realPath(Path path, Map<Path, Optional<Path>> known) {
    Path typed = path.getRoot() == null ? Path.of("") : path.getRoot();
    Path real = typed;
    for (int index = 0; index < path.getNameCount(); index++) {
      typed = typed.resolve(path.getName(index));
      Optional<Path> found = known.computeIfAbsent(typed, DefinitionPaths::existing);
      if (found.isEmpty()) {
        return real.resolve(path.subpath(index, path.getNameCount()));
      }
      real = found.get();
    }
    return real;
  }

  private static Optional<Path> existing(Path path) {
    try {
      return Optional.of(path.toRealPath());
    } catch (IOException missing) {
      return Optional.empty();
    }
  }
}
