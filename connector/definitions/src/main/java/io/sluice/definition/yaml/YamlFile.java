package io.sluice.definition.yaml;

import io.sluice.error.Location;
import java.nio.file.Path;
import java.util.List;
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
}
