package io.sluice.run;

import io.sluice.api.Transform;
import io.sluice.catalyst.Sessions;
import io.sluice.definition.Extensions;
import io.sluice.definition.LoadRequest;
import io.sluice.frontend.PipelineLoader;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.python.PythonLauncher;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/**
 * What a definition is loaded with: the flags of {@code bin/sluice}. It is immutable; start from
 * {@link #defaults()}.
 */
public final class LoadOptions {
  private Optional<Path> root = Optional.empty();
  private Optional<Path> secrets = Optional.empty();
  private Optional<String> pipeline = Optional.empty();
  private Optional<String> environment = Optional.empty();
  private final Map<String, String> variables = new LinkedHashMap<>();
  private final List<Path> variableFiles = new ArrayList<>();
  private final Map<String, String> mounts = new HashMap<>();
  private final Map<String, Transform> functions = new HashMap<>();

  private LoadOptions() {}

  public static LoadOptions defaults() {
    return new LoadOptions();
  }

  public LoadOptions root(Path folder) {
    return with(copy -> copy.root = Optional.of(folder));
  }

  public LoadOptions variable(String name, String value) {
    return with(copy -> copy.variables.put(name, value));
  }

  public LoadOptions variableFile(Path file) {
    return with(copy -> copy.variableFiles.add(file));
  }

  /** A folder that holds secrets as {@code <scope>/<key>}. */
  public LoadOptions secrets(Path folder) {
    return with(copy -> copy.secrets = Optional.of(folder));
  }

  /** One of the pipelines of a stack or project. */
  public LoadOptions pipeline(String key) {
    return with(copy -> copy.pipeline = Optional.of(key));
  }

  public LoadOptions environment(String name) {
    return with(copy -> copy.environment = Optional.of(name));
  }

  /** Uses a folder or URI for the paths under a prefix. */
  public LoadOptions mount(String prefix, String place) {
    return with(copy -> copy.mounts.put(prefix, place));
  }

  /** What a step with this {@code func_name} calls. */
  public LoadOptions function(String name, Transform function) {
    return with(copy -> copy.functions.put(name, function));
  }

  PipelineSpec load(SparkSession session, Path definition, PythonLauncher python) {
    Map<String, String> hadoop = new HashMap<>();
    Sessions.settingsUnder(session, "spark.hadoop.")
        .forEach((key, value) -> hadoop.put("spark.hadoop." + key, value));
    return PipelineLoader.load(
        new LoadRequest(
            definition,
            root,
            variables,
            System.getenv(),
            Path.of("").toAbsolutePath(),
            new LoadRequest.Selection(pipeline, environment, variableFiles),
            new LoadRequest.SecretSources(secrets, hadoop),
            Extensions.onClassPath().with(functions).withPython(python)),
        mounts);
  }

  private LoadOptions with(Consumer<LoadOptions> change) {
    LoadOptions copy = new LoadOptions();
    copy.root = root;
    copy.secrets = secrets;
    copy.pipeline = pipeline;
    copy.environment = environment;
    copy.variables.putAll(variables);
    copy.variableFiles.addAll(variableFiles);
    copy.mounts.putAll(mounts);
    copy.functions.putAll(functions);
    change.accept(copy);
    return copy;
  }
}
