package io.sluice.definition.yaml;

import io.sluice.error.Location;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.FileVisitor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * A file of a definition, and how it was reached.
 *
 * @param shown as errors name it
 * @param path absolute
 * @param includedBy the files on the way to it, outermost first
 */
public record YamlFile(Path shown, Path path, List<YamlFile> includedBy) {
  public static YamlFile named(Path given, Path workingDirectory) {
    return new YamlFile(given, workingDirectory.resolve(given), List.of());
  }

  /** The file that this one includes by a path. */
  public YamlFile include(Path other) {
    return new YamlFile(
        shown.resolveSibling(other).normalize(),
        path.resolveSibling(other),
        Stream.concat(includedBy.stream(), Stream.of(this))
            .map(file -> new YamlFile(file.shown, file.path, List.of()))
            .toList());
  }

  public YamlFile sibling(String name) {
    return new YamlFile(shown.resolveSibling(name), path.resolveSibling(name), List.of());
  }

  public Location line(int line) {
    return new Location(shown.toString(), line);
  }

  /** The real path of the folder that it is, or lies in. */
  public Path realFolder(Problems problems) {
    Path folder = Files.isDirectory(path) ? path : path.resolveSibling(".");
    try {
      return folder.toRealPath();
    } catch (IOException unreadable) {
      problems.invalid(
          line(0), "its folder cannot be read: " + unreadable, "Check its permissions.");
      return folder;
    }
  }

  /**
   * Their paths from this folder, sorted, through links. A folder that is skipped is not opened.
   */
  public List<Path> filesBelow(Predicate<String> skipsFolder, Problems problems) {
    List<Path> found = new ArrayList<>();
    FileVisitor<Path> visitor =
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path inner, BasicFileAttributes attributes) {
            return !inner.equals(path) && skipsFolder.test(String.valueOf(inner.getFileName()))
                ? FileVisitResult.SKIP_SUBTREE
                : FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            found.add(path.relativize(file));
            return FileVisitResult.CONTINUE;
          }
        };
    try {
      Files.walkFileTree(path, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, visitor);
    } catch (IOException unreadable) {
      problems.invalid(
          line(0), "the folder cannot be read: " + unreadable, "Check its links and permissions.");
    }
    return found.stream().sorted().toList();
  }
}
