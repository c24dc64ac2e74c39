package io.sluice.definition;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * What to load, and all that the result depends on besides the files.
 *
 * @param pipeline a YAML file, or a folder with a {@code pipeline.yaml} or a {@code stack.yaml}
 * @param root by default {@code .sluice} in the pipeline's folder
 * @param variables those of the command line
 * @param workingDirectory absolute; where the relative paths of this request start
 */
public record LoadRequest(
    Path pipeline,
    Optional<Path> root,
    Map<String, String> variables,
    Map<String, String> environment,
    Path workingDirectory,
    Selection selection,
    SecretSources secretSources,
    Extensions extensions) {

  /**
   * Which pipeline of a stack is meant, and with which values.
   *
   * @param variableFiles a later one wins
   */
  public record Selection(
      Optional<String> pipeline, Optional<String> environment, List<Path> variableFiles) {
    public static final Selection NONE =
        new Selection(Optional.empty(), Optional.empty(), List.of());
  }

  /**
   * Where secrets are looked for after the environment.
   *
   * @param folder holds each as {@code <scope>/<key>}
   * @param sparkSettings those that start with {@code spark.hadoop.} set up credential providers
   * @param standIns gives, by its name, a value for a secret that is nowhere
   */
  public record SecretSources(
      Optional<Path> folder,
      Map<String, String> sparkSettings,
      Function<String, Optional<String>> standIns) {
    public static final SecretSources NONE = new SecretSources(Optional.empty(), Map.of());

    public SecretSources(Optional<Path> folder, Map<String, String> sparkSettings) {
      this(folder, sparkSettings, name -> Optional.empty());
    }

    /** Leaves out the settings, which may hold secrets. */
    @Override
    public String toString() {
      return folder.toString();
    }
  }

  /** Leaves out the variables and the environment, which may hold secrets. */
  @Override
  public String toString() {
    return pipeline.toString();
  }
}
