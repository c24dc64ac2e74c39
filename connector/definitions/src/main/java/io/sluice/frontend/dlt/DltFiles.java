package io.sluice.frontend.dlt;

import io.sluice.definition.yaml.LoadBudget;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.definition.yaml.YamlFile;
import io.sluice.error.Limit;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.List;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;

/** Finds the source files of a SQL pipeline, in the order of their paths. */
record DltFiles(Problems problems) {
  private static final Pattern SOURCE = Pattern.compile("(?is).*\\.(sql|ipynb|py|scala)");

  static boolean isSource(Path file) {
    return SOURCE.matcher(file.toString()).matches();
  }

  /** Hidden files and folders, such as the pipeline's own root, are passed over. */
  List<YamlFile> under(YamlFile folder) {
    return folder.filesBelow(name -> name.startsWith("."), problems).stream()
        .filter(file -> isSource(file) && !String.valueOf(file.getFileName()).startsWith("."))
        .map(file -> fileAt(folder.shown().resolve(file).normalize(), folder.path().resolve(file)))
        .toList();
  }

  /**
   * What a library of the spec names: a file, a notebook without its ending, a folder or a pattern.
   */
  List<YamlFile> matching(YamlFile spec, Yaml.Text library) {
    LoadBudget.require(Limit.PATH, library.text().length(), library.location());
    List<YamlFile> found;
    try {
      String fixed = library.text().replaceFirst("(?s)[^/]*[*?\\[{].*", "");
      YamlFile start = spec.include(Path.of(fixed.isEmpty() ? "." : fixed));
      found =
          fixed.equals(library.text())
              ? named(start)
              : matchingBelow(start, library.text().substring(fixed.length()));
    } catch (InvalidPathException | PatternSyntaxException invalid) {
      problems.invalid(
          library.location(),
          "'%s' is no path or pattern".formatted(library.text()),
          "Write a file's path, or folder/**.");
      return List.of();
    }
    if (found.isEmpty()) {
      problems.invalid(
          library.location(),
          "'%s' matches no SQL file, Python file or notebook".formatted(library.text()),
          "Correct it; it starts at the folder of this file.");
    }
    return found;
  }

  private List<YamlFile> named(YamlFile file) {
    if (Files.isDirectory(file.path())) {
      return under(file);
    }
    return Stream.of("", ".sql", ".ipynb", ".py")
        .map(ending -> fileAt(Path.of(file.shown() + ending), Path.of(file.path() + ending)))
        .filter(each -> isSource(each.path()) && Files.exists(each.path()))
        .limit(1)
        .toList();
  }

  private List<YamlFile> matchingBelow(YamlFile folder, String glob) {
    // Java's ** and slash would need a folder there.
    PathMatcher matcher =
        folder.path().getFileSystem().getPathMatcher("glob:" + glob.replace("**/", "{**/,}"));
    return Files.isDirectory(folder.path())
        ? under(folder).stream()
            .filter(file -> matcher.matches(folder.path().normalize().relativize(file.path())))
            .toList()
        : List.of();
  }

  private static YamlFile fileAt(Path shown, Path path) {
    return new YamlFile(shown, path.normalize(), List.of());
  }
}
