package io.sluice.run.tables;

import io.sluice.definition.yaml.DefinitionPaths;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.name.Names;
import io.sluice.pipeline.DatasetNames;
import io.sluice.pipeline.PipelineSpec;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Paths as a sink's key has them: the same after the project has moved, and without a password. */
final class PortablePaths {
  private final Map<Path, Optional<Path>> realPaths = new HashMap<>();
  private final PipelineSpec pipeline;

  PortablePaths(PipelineSpec pipeline) {
    this.pipeline = pipeline;
  }

  String of(String path) {
    String root = pipeline.root().folder() + "/";
    return path.startsWith(root)
        ? path.substring(root.length())
        : DefinitionPaths.portable(pipeline.names().folder(), path);
  }

  String absolute(String portable) {
    if (portable.startsWith("./")) {
      return pipeline.names().folder() + portable.substring(1);
    }
    return isAbsolute(portable) ? portable : pipeline.root().folder() + "/" + portable;
  }

  private static boolean isAbsolute(String path) {
    return path.matches("(?s)([A-Za-z][\\w+.-]*:)?/.*");
  }

  /** The scheme and authority of a path; empty for a local one. */
  static String storeOf(String path) {
    return path.replaceFirst("(?s)([\\w+.-]+://[^/]+|).*", "$1");
  }

  String shown(String portable) {
    return pipeline.names().shown(absolute(portable));
  }

  /** Equal for two spellings of one place, and a prefix of what lies inside it. */
  String identity(String portable) {
    return DefinitionPaths.identity(absolute(portable), realPaths);
  }

  boolean isSame(String one, String other) {
    return one.equals(other) || identity(one).equals(identity(other));
  }

  /** Where a stream of the pipeline with this folder name keeps its checkpoint by default. */
  String usualCheckpoint(String pipelineFolder, String key) {
    Path folder = pipeline.root().checkpoints().resolve(pipelineFolder);
    return of(folder.resolve(Names.folderFor(key)).toString());
  }

  /** In the pipeline's catalog and schema, unless the name has its own. */
  String ofTable(List<String> name) {
    return inWarehouse(pipeline.names().qualifiers().foldersOf(name));
  }

  private String inWarehouse(List<String> folders) {
    return of(pipeline.root().tables().resolve(String.join("/", folders)).toString());
  }

  /** What a user means by a name or path: one of the known, or else the table as SQL finds it. */
  String resolve(String given, Collection<String> known) {
    List<String> paths;
    if (given.contains("/")) {
      Path folder = pipeline.names().folder();
      paths = List.of(of(isAbsolute(given) ? given : folder.resolve(given).normalize().toString()));
    } else {
      List<String> name = List.of(given.toLowerCase(Locale.ROOT).split("\\.", -1));
      if (!name.stream().allMatch(DatasetNames::isPart)) {
        throw new PipelineException(
            ErrorCode.NAME_INVALID,
            "'%s' is no table's name.".formatted(given),
            "Give a name as 'tables' lists it, or a path with a '/' in it.");
      }
      paths = List.of(inWarehouse(name), ofTable(name));
    }
    return paths.stream()
        .flatMap(path -> known.stream().filter(other -> isSame(path, other)))
        .findFirst()
        .orElse(paths.get(paths.size() - 1));
  }
}
