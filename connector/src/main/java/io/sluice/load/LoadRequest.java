package io.sluice.load;

import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * What to load, and all that the result depends on besides the files.
 *
 * @param pipeline a YAML file, or a folder with a {@code pipeline.yaml}
 * @param root by default {@code .sluice} in the pipeline's folder
 * @param variables those of the command line
 * @param workingDirectory absolute; where a relative pipeline or root starts
 */
public record LoadRequest(
    Path pipeline,
    Optional<Path> root,
    Map<String, String> variables,
    Map<String, String> environment,
    Path workingDirectory) {
  /** Leaves out the variables and the environment, which may hold secrets. */
  @Override
  public String toString() {
    return pipeline.toString();
  }
}
