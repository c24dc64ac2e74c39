package io.sluice.testing;

import io.sluice.definition.Extensions;
import io.sluice.definition.LoadRequest;
import io.sluice.frontend.PipelineLoader;
import io.sluice.pipeline.PipelineSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/** A pipeline's folder, in which a test writes the definition and its data. */
public record TestPipeline(Path folder) {
  public void write(String file, String text) {
    try {
      Path path = folder.resolve(file).normalize();
      Files.createDirectories(path.getParent());
      Files.writeString(path, text);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** A pipeline named p with these nodes, the first of which is on line 3. */
  public PipelineSpec withNodes(String nodes) {
    return load("name: p\nnodes:\n" + nodes, Map.of(), Map.of());
  }

  /** Loads it as a user would who stands in the folder above. */
  public PipelineSpec load(
      String yaml, Map<String, String> variables, Map<String, String> environment) {
    write("pipeline.yaml", yaml);
    return PipelineLoader.load(
        new LoadRequest(
            folder.getFileName(),
            Optional.empty(),
            variables,
            environment,
            folder.getParent(),
            LoadRequest.Selection.NONE,
            LoadRequest.SecretSources.NONE,
            Extensions.onClassPath()),
        Map.of());
  }

  public Path table(String path) {
    return folder.resolve(".sluice/tables").resolve(path);
  }

  /** A request for the folder as it is, from the folder above. */
  public LoadRequest request(
      Map<String, String> variables,
      Map<String, String> environment,
      LoadRequest.Selection selection,
      LoadRequest.SecretSources secrets) {
    return new LoadRequest(
        folder.getFileName(),
        Optional.empty(),
        variables,
        environment,
        folder.getParent(),
        selection,
        secrets,
        Extensions.onClassPath());
  }
}
