package io.sluice.definition.expand;

import io.sluice.definition.LoadRequest;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import java.util.List;
import java.util.Optional;

/** Finds the chosen pipeline in a Laktory stack, as the chosen environment has it. */
record StackFile(LoadRequest.Selection selection, Resolver resolver, Problems problems) {
  private static final Fields.Keys STACK =
      Fields.Keys.of(
          "a stack",
          "name description organization backend iac_backend terraform settings variables resources"
              + " environments");
  private static final Fields.Keys ENVIRONMENT =
      Fields.Keys.of("an environment", "variables resources terraform");
  private static final Fields.Keys SETTINGS =
      Fields.Keys.of(
          "a stack's settings",
          "dataframe_backend dataframe_api workspace_root runtime_root build_root");

  /** A pipeline as it is written, and what it has from around it. */
  record Chosen(Yaml pipeline, Yaml.Mapping settings, VariableScope scope, boolean isOfStack) {}

  /** Looks at the file's own keys: those of an update may need variables that are yet to come. */
  static boolean isStack(Yaml document) {
    return document instanceof Yaml.Mapping keys
        && keys.get("nodes").isEmpty()
        && (keys.get("resources").isPresent() || keys.get("environments").isPresent());
  }

  Optional<Chosen> choose(Yaml document) {
    return resolver.mapping(document, "a stack", VariableScope.EMPTY).flatMap(this::chooseIn);
  }

  private Optional<Chosen> chooseIn(Yaml.Mapping stack) {
    Fields.of(stack, STACK, problems);
    VariableScope outer = resolver.enter(stack, VariableScope.EMPTY);
    Yaml.Mapping settings = part(stack, "settings", outer);
    Fields.of(settings, SETTINGS, problems);
    Variables variables = resolver.variables();
    variables.addSetting("workspace_root", new Yaml.Text("/.laktory/", stack.location()));
    settings.entries().forEach(entry -> variables.addSetting(entry.key(), entry.value()));

    int earlier = problems.count();
    Optional<Yaml.Mapping> environment = environment(part(stack, "environments", outer), outer);
    if (environment.isEmpty()) {
      return Optional.empty();
    }
    VariableScope scope = resolver.enter(environment.get(), outer);
    Yaml.Mapping resources = part(stack, "resources", scope);
    if (environment.get().get("resources").isPresent()) {
      Yaml changed = new Yaml.Overlay(resources, environment.get().get("resources").orElseThrow());
      resources = resolver.mapping(changed, "'resources'", scope).orElse(resources);
    }
    VariableScope inner = resolver.enter(resources, scope);
    Yaml.Mapping pipelines = part(resources, "pipelines", inner);
    return problems.count() > earlier
        ? Optional.empty()
        : pipeline(pipelines).map(pipeline -> new Chosen(pipeline, settings, inner, true));
  }

  /** An empty map if none is chosen; nothing if the choice is wrong. */
  private Optional<Yaml.Mapping> environment(Yaml.Mapping environments, VariableScope scope) {
    Yaml.Mapping none = new Yaml.Mapping(List.of(), environments.location());
    if (selection.environment().isEmpty()) {
      for (Yaml.Entry each : environments.entries()) {
        if (each.value().at("variables").orElse(null) instanceof Yaml.Mapping variables) {
          variables.entries().forEach(own -> resolver.variables().addHint(own.key(), each.key()));
        }
      }
      return Optional.of(none);
    }
    Optional<Yaml.Mapping> chosen =
        named(environments, selection.environment().get(), "environment")
            .flatMap(
                value ->
                    value instanceof Yaml.Null
                        ? Optional.of(none)
                        : resolver.mapping(value, "an environment", scope));
    chosen.ifPresent(keys -> Fields.of(keys, ENVIRONMENT, problems));
    return chosen;
  }

  private Optional<Yaml> pipeline(Yaml.Mapping pipelines) {
    List<String> names = pipelines.entries().stream().map(Yaml.Entry::key).toList();
    if (names.isEmpty()) {
      problems.invalid(
          pipelines.location(),
          "the stack has no pipeline",
          "Declare one under resources.pipelines.");
      return Optional.empty();
    }
    if (selection.pipeline().isEmpty() && names.size() > 1) {
      problems.invalid(
          pipelines.location(),
          "the stack has %d pipelines".formatted(names.size()),
          "Choose one with --pipeline: %s.".formatted(String.join(", ", names)));
      return Optional.empty();
    }
    return named(pipelines, selection.pipeline().orElse(names.get(0)), "pipeline");
  }

  private Optional<Yaml> named(Yaml.Mapping all, String name, String kind) {
    List<String> names = all.entries().stream().map(Yaml.Entry::key).toList();
    if (!names.contains(name)) {
      problems.invalid(
          all.location(),
          "the stack has no %s '%s'".formatted(kind, name),
          names.isEmpty()
              ? "It declares none, so leave the option out."
              : Problems.didYouMean(name, names)
                  + "It has %s.".formatted(String.join(", ", names)));
      return Optional.empty();
    }
    return Optional.of(all.entries().get(names.indexOf(name)).value());
  }

  private Yaml.Mapping part(Yaml.Mapping object, String key, VariableScope scope) {
    return object
        .get(key)
        .flatMap(value -> resolver.mapping(value, "'" + key + "'", scope))
        .orElse(new Yaml.Mapping(List.of(), object.location()));
  }
}
