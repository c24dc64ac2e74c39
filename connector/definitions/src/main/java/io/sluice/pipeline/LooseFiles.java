package io.sluice.pipeline;

import io.sluice.error.Location;
import java.nio.file.Path;

/**
 * SQL files that run without a spec. All such pipelines have one name, so only their files tell
 * them apart.
 *
 * @param entry the file or folder that the user named, without links in its folders
 * @param shown the same, as locations name it
 */
public record LooseFiles(Path entry, Path shown) {
  public Path fileOf(Location location) {
    return entry.resolve(shown.normalize().relativize(Path.of(location.file()).normalize()));
  }
}
