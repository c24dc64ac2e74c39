package io.sluice.definition.python;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.definition.yaml.DefinitionPaths;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.ErrorCode;
import io.sluice.error.Location;
import io.sluice.error.PipelineException;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.pipeline.Secrets;
import io.sluice.stored.Json;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** The Python functions that a YAML definition names. Python starts when the first is bound. */
public final class PythonCode {
  private final Interpreter.Launcher launcher;
  private final Vault vault;
  private final Map<String, String> variables;
  private final Supplier<List<String>> packages;
  private UnaryOperator<String> modules = text -> text;
  private @Nullable Place place;
  private @Nullable Interpreter interpreter;
  private @Nullable PipelineException failureToStart;
  private boolean hasPackages;
  private volatile @Nullable PipelineSpec pipeline;

  /** The secrets of one load. */
  public interface Vault {
    Secrets used();

    boolean isKnown(String name);

    Yaml valueOf(String name, Location location, BiConsumer<String, String> onMissing);
  }

  private record Place(String name, PipelineSpec.Root root, DefinitionPaths paths) {}

  /**
   * A function that Python has found, with its arguments.
   *
   * @param answer all that Python has said of it
   */
  public record Bound(JsonNode answer) {
    /** How an operation names it. */
    public ObjectNode reference() {
      return Json.object().put("function", answer.path("function").asInt());
    }

    /** Changes with the code. */
    public String version() {
      return answer.path("code").asText();
    }
  }

  /**
   * The packages are those that register Laktory's namespaces, and are asked for only if needed.
   */
  public PythonCode(
      Interpreter.Launcher launcher,
      Vault vault,
      Map<String, String> variables,
      Supplier<List<String>> packages) {
    this.launcher = launcher;
    this.vault = vault;
    this.variables = variables;
    this.packages = packages;
  }

  /** Comes before any function is bound. */
  public void place(String name, PipelineSpec.Root root, DefinitionPaths paths) {
    place = new Place(name, root, paths);
  }

  /** Comes before any function is called. */
  public void serve(PipelineSpec loaded) {
    pipeline = loaded;
  }

  /** What becomes of a module's text before Python compiles it. */
  public void rewriteModules(UnaryOperator<String> rewrite) {
    modules = rewrite;
  }

  /** Also those that the code has asked for. */
  public Secrets secrets() {
    return vault.used();
  }

  /**
   * Runs one of the operations that find a function.
   *
   * @throws PipelineException if Python cannot start, or cannot use the function
   */
  public Bound bind(String operation, JsonNode request, Location at) {
    Interpreter python = started(at);
    return new Bound(python.load(operation, request, hostFor(python, at), at));
  }

  /** Likewise, after the packages that extend Laktory. */
  public Bound bindLaktory(String operation, JsonNode request, Location at) {
    if (!hasPackages) {
      bind("laktory_packages", Json.object().set("packages", Json.tree(packages.get())), at);
      hasPackages = true;
    }
    return bind(operation, request, at);
  }

  /** Calls a function that gives rows. */
  public Dataset<Row> rowsOf(Bound function, CodeHost.Caller caller) {
    Object rows =
        interpreter()
            .call(
                "apply",
                function.reference(),
                caller.session(),
                new CodeHost(this, caller),
                caller.location());
    return ((Dataset<?>) Objects.requireNonNull(rows)).toDF();
  }

  public Interpreter interpreter() {
    return Objects.requireNonNull(interpreter);
  }

  DefinitionPaths paths() {
    return Objects.requireNonNull(place).paths();
  }

  Optional<PipelineSpec> pipeline() {
    return Optional.ofNullable(pipeline);
  }

  @Nullable String variable(String key) {
    return variables.get(key);
  }

  String rewritten(String module) {
    return modules.apply(module);
  }

  /** A secret that is first asked for during a run would be unknown to what hides secrets. */
  public String markOf(String secret, Location at) {
    if (pipeline != null && !vault.isKnown(secret)) {
      throw new PipelineException(
          ErrorCode.PYTHON_FAILED,
          "Secret '%s' was not asked for while the pipeline was loaded.".formatted(secret),
          "Get it outside the function, or pass it as an argument: ${secret:%s}."
              .formatted(secret));
    }
    BiConsumer<String, String> onMissing =
        (flaw, remedy) -> {
          throw new PipelineException(ErrorCode.VARIABLE_UNKNOWN, flaw + ".", remedy);
        };
    return vault.valueOf(secret, at, onMissing).wordAt();
  }

  private CodeHost hostFor(Interpreter python, Location at) {
    return new CodeHost(this, CodeHost.Caller.of("", at, python.session(), List.of(), true));
  }

  private Interpreter started(Location at) {
    if (failureToStart != null) {
      throw failureToStart;
    }
    if (interpreter == null) {
      Place own = Objects.requireNonNull(place);
      String folder = own.paths().folder().toString();
      ObjectNode request = Json.object();
      request.set("mounts", Json.tree(own.paths().localMounts(at)));
      request.putArray("roots").add(folder);
      request.putObject("shown_folders").put(folder, shownFolder(own.paths()));
      try {
        Interpreter python =
            launcher.launch(
                new Interpreter.Project(own.name(), own.paths().folder(), own.root(), vault::used));
        python.load("open_project", request, hostFor(python, at), at);
        interpreter = python;
      } catch (PipelineException failure) {
        failureToStart = failure;
        throw failure;
      }
    }
    return interpreter;
  }

  private static String shownFolder(DefinitionPaths paths) {
    return paths.folder().startsWith(paths.workingDirectory())
        ? paths.workingDirectory().relativize(paths.folder()).toString()
        : paths.folder().toString();
  }
}
