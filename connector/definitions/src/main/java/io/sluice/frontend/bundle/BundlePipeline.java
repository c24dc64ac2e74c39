package io.sluice.frontend.bundle;

import io.sluice.definition.yaml.SqlMistake;
import io.sluice.definition.yaml.Yaml;
import io.sluice.definition.yaml.YamlFile;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * One pipeline of a bundle, as one target has it.
 *
 * @param name holds the target's, so that no two targets have the same checkpoint or own one table
 * @param root the target's own, from the bundle's folder
 * @param unresolved the keys of the configuration that lack a value, which is a mistake once used
 * @param variables the names for which a {@code --var} is meant for the bundle
 */
public record BundlePipeline(
    String name,
    Path root,
    Optional<Yaml.Text> catalog,
    Optional<Yaml.Text> schema,
    List<Library> libraries,
    List<Path> importRoots,
    List<Yaml.Entry> configuration,
    Map<String, SqlMistake> unresolved,
    Set<String> variables) {
  /** A path or pattern, and the file at whose folder it starts. */
  public record Library(YamlFile namedIn, Yaml.Text path) {}
}
