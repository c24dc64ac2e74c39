package io.sluice.cli;

import io.sluice.load.LoadRequest;
import io.sluice.load.PipelineLoader;
import io.sluice.spec.PipelineSpec;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What every command takes: a pipeline, and how to run Spark for it. */
final class PipelineArguments {
  @Parameters(
      index = "0",
      paramLabel = "PIPELINE",
      description = "A YAML file, or a folder with a pipeline.yaml.")
  Path pipeline = Path.of("");

  @Option(
      names = "--root",
      paramLabel = "DIR",
      description = "Where tables and logs go. Default: .sluice in the pipeline's folder.")
  @Nullable Path root;

  @Option(names = "--var", paramLabel = "NAME=VALUE", description = "Set a variable.")
  Map<String, String> variables = new LinkedHashMap<>();

  @Option(
      names = "--master",
      paramLabel = "URL",
      description = "Spark's master. Default: local[*].")
  @Nullable String master;

  @Option(names = "--conf", paramLabel = "KEY=VALUE", description = "Set a Spark property.")
  Map<String, String> settings = new LinkedHashMap<>();

  PipelineSpec load() {
    return PipelineLoader.load(
        new LoadRequest(
            pipeline,
            Optional.ofNullable(root),
            variables,
            System.getenv(),
            Path.of("").toAbsolutePath()));
  }

  Map<String, String> sparkSettings() {
    Map<String, String> all = new HashMap<>(settings);
    if (master != null) {
      all.put("spark.master", master);
    }
    return all;
  }
}
