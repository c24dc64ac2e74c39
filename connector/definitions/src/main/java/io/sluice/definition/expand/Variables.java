package io.sluice.definition.expand;

import io.sluice.definition.LoadRequest;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.definition.yaml.Yaml.Trait;
import io.sluice.definition.yaml.YamlFile;
import io.sluice.error.ErrorCode;
import io.sluice.error.Location;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The values of a definition's variables. The command line wins over variable files, those over
 * {@code variables}, inner over outer, then come the environment and a stack's settings.
 */
public final class Variables {
  private final Map<String, String> arguments = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Map<String, Yaml> fromFiles = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Map<String, Yaml> settings = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Map<String, String> hints = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Set<String> mentioned = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private final List<String> expanding = new ArrayList<>();
  private final Map<String, String> environment;
  private final Resolver resolver;
  private final Problems problems;

  Variables(LoadRequest request, Resolver resolver, Problems problems) {
    this.arguments.putAll(request.variables());
    this.environment = request.environment();
    this.resolver = resolver;
    this.problems = problems;
  }

  /** A later file wins. */
  void addFile(YamlFile file) {
    Yaml content = resolver.includes().read(file, "Name a YAML file of 'name: value' lines.");
    if (!(content instanceof Yaml.Null)) {
      fromFiles.putAll(read(content, "a file of variables", VariableScope.EMPTY));
    }
  }

  void addSetting(String name, Yaml value) {
    settings.put(name, value);
  }

  /** Notes a variable that an environment which was not chosen would set. */
  void addHint(String name, String stackEnvironment) {
    hints.putIfAbsent(name, stackEnvironment);
  }

  /** The value of a {@code variables} key. */
  Map<String, Yaml> declare(Yaml declarations, VariableScope outer) {
    Map<String, Yaml> declared = read(declarations, "'variables'", outer);
    mentioned.addAll(declared.keySet());
    return declared;
  }

  /** A misspelt --var would run the pipeline on its defaults. */
  void checkArgumentsAreMentioned(Location whole) {
    mentioned.addAll(resolver.includes().variableNames());
    checkAreMentioned(arguments.keySet(), mentioned, whole, problems);
  }

  public static void checkAreMentioned(
      Set<String> arguments, Set<String> mentioned, Location whole, Problems problems) {
    for (String name : arguments) {
      if (!mentioned.contains(name)) {
        problems.add(
            whole,
            ErrorCode.VARIABLE_UNKNOWN,
            "--var sets '%s', which the pipeline never mentions".formatted(name),
            Problems.didYouMean(name, mentioned) + "Correct it, or leave it out.");
      }
    }
  }

  Yaml valueOf(String name, Location location, VariableScope scope) {
    return find(name, location, scope).orElseGet(() -> missing(name, location, scope));
  }

  /** A value from outside the files is taken as it is: a password may well contain "${". */
  Optional<Yaml> find(String name, Location location, VariableScope scope) {
    mentioned.add(name);
    String argument = arguments.get(name);
    if (argument != null) {
      return Optional.of(
          new Yaml.Text(argument, location, Trait.FROM_COMMAND_LINE, Trait.EXPANDED));
    }
    return written(name, fromFiles, scope)
        .or(() -> written(name, scope.variables(), scope))
        .or(
            () ->
                fromEnvironment(name).map(value -> new Yaml.Text(value, location, Trait.EXPANDED)))
        .or(() -> written(name, settings, scope));
  }

  /** Resolves a value that has a name, through which it may refer to itself. */
  Yaml resolveNamed(String name, Yaml written, VariableScope scope) {
    if (expanding.contains(name)) {
      return problems.refuse(
          written.location(),
          "variables form a cycle: %s -> %s".formatted(String.join(" -> ", expanding), name),
          "Give one of them a plain value.");
    }
    expanding.add(name);
    try {
      return resolver.resolve(written, scope);
    } finally {
      expanding.remove(name);
    }
  }

  private Optional<Yaml> written(String name, Map<String, Yaml> values, VariableScope scope) {
    return Optional.ofNullable(values.get(name))
        .filter(value -> !(value instanceof Yaml.Null))
        .map(value -> resolveNamed(name.toLowerCase(Locale.ROOT), value, scope));
  }

  private Yaml missing(String name, Location location, VariableScope scope) {
    String start =
        scope.variables().containsKey(name)
            ? ""
            : Problems.didYouMean(name, scope.variables().keySet());
    problems.add(
        location,
        ErrorCode.VARIABLE_UNKNOWN,
        "variable '%s' has no value".formatted(name),
        hints.containsKey(name)
            ? "Choose an environment that sets it, as with --env %s.".formatted(hints.get(name))
            : start + "Set it under 'variables', or pass --var %s=VALUE.".formatted(name));
    return new Yaml.Refused(location);
  }

  private Map<String, Yaml> read(Yaml declarations, String what, VariableScope scope) {
    Map<String, Yaml> declared = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (Yaml.Entry variable : problems.entries(resolver.resolve(declarations, scope), what)) {
      if (declared.put(variable.key(), variable.value()) != null) {
        problems.invalid(
            variable.location(),
            "variable '%s' is declared twice".formatted(variable.key()),
            "Keep one: names ignore case.");
      }
    }
    return declared;
  }

  private Optional<String> fromEnvironment(String name) {
    return Optional.ofNullable(environment.get(name))
        .or(
            () ->
                environment.keySet().stream()
                    .filter(name::equalsIgnoreCase)
                    .sorted()
                    .findFirst()
                    .map(environment::get));
  }
}
