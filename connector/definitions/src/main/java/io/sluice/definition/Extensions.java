package io.sluice.definition;

import io.sluice.api.Transform;
import io.sluice.definition.python.Interpreter;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.options.Connector;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.function.Function;
import java.util.stream.Stream;

/** Finds the user's own Java code by the name that a definition gives it, and runs their Python. */
public final class Extensions {
  private final Map<Class<?>, List<?>> services = new HashMap<>();
  private final ClassLoader loader;
  private final Map<String, ?> given;
  private final Interpreter.Launcher python;

  /** The given functions win over the loader's. */
  public Extensions(ClassLoader loader, Map<String, ?> given) {
    this(loader, given, Extensions::refusePython);
  }

  private Extensions(ClassLoader loader, Map<String, ?> given, Interpreter.Launcher python) {
    this.python = python;
    this.loader = loader;
    this.given = Map.copyOf(given);
  }

  /** With the thread's context loader, to which spark-submit adds its {@code --jars}. */
  public static Extensions onClassPath() {
    return new Extensions(Connector.classLoader(), Map.of());
  }

  /** The same loader, with these objects by their names. */
  public Extensions with(Map<String, ?> objects) {
    return new Extensions(loader, objects, python);
  }

  public Extensions withPython(Interpreter.Launcher launcher) {
    return new Extensions(loader, given, launcher);
  }

  public Interpreter.Launcher python() {
    return python;
  }

  public boolean hasPythonSource(String name) {
    return python.hasDataSource(name);
  }

  private static Interpreter refusePython(Interpreter.Project project) {
    throw new PipelineException(
        ErrorCode.PYTHON_MISSING, "Python cannot run without Spark.", "Load it with a session.");
  }

  public Optional<Transform> transform(String name) {
    return find(Transform.class, name, Transform::name);
  }

  /** For suggestions. */
  public List<String> transformNames() {
    return Stream.concat(
            given.keySet().stream(), services(Transform.class).stream().map(Transform::name))
        .sorted()
        .toList();
  }

  /**
   * The given object or the registered service of that name, or else a new instance of the class of
   * that name.
   *
   * @throws PipelineException if there is one that cannot be used
   */
  public <T> Optional<T> find(Class<T> type, String name, Function<T, String> nameOf) {
    if (type.isInstance(given.get(name))) {
      return Optional.of(type.cast(given.get(name)));
    }
    List<T> named =
        services(type).stream().filter(service -> name.equals(nameOf.apply(service))).toList();
    if (named.size() > 1) {
      throw new PipelineException(
          ErrorCode.DEFINITION_INVALID,
          "several classes are named '%s': %s"
              .formatted(name, named.stream().map(each -> each.getClass().getName()).toList()),
          "Name the one that you mean by its class.");
    }
    return named.stream().findFirst().or(() -> instance(type, name));
  }

  private synchronized <T> List<T> services(Class<T> type) {
    try {
      List<?> found =
          services.computeIfAbsent(
              type,
              missing ->
                  ServiceLoader.load(type, loader).stream()
                      .map(ServiceLoader.Provider::get)
                      .toList());
      return found.stream().map(type::cast).toList();
    } catch (ServiceConfigurationError | LinkageError broken) {
      throw unusable("a registered " + type.getSimpleName(), broken);
    }
  }

  private <T> Optional<T> instance(Class<T> type, String name) {
    try {
      // Not initialized yet: a definition can run no class but one that was written for it.
      Class<?> found = Class.forName(name, false, loader);
      if (!type.isAssignableFrom(found)) {
        throw new PipelineException(
            ErrorCode.DEFINITION_INVALID,
            "the class '%s' does not implement %s".formatted(name, type.getName()),
            "Name one that does.");
      }
      return Optional.of(found.asSubclass(type).getConstructor().newInstance());
    } catch (ClassNotFoundException missing) {
      return Optional.empty();
    } catch (ReflectiveOperationException | LinkageError broken) {
      throw unusable("the class '%s'".formatted(name), broken);
    }
  }

  private static PipelineException unusable(String what, Throwable failure) {
    return new PipelineException(
        ErrorCode.DEFINITION_INVALID,
        "%s cannot be loaded: %s"
            .formatted(what, Objects.requireNonNullElse(failure.getCause(), failure)),
        "It must be public, with a public constructor without arguments, and its libraries must be"
            + " among --jars.",
        failure);
  }
}
