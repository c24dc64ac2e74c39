package io.sluice.definition.expand;

import io.sluice.definition.Definition;
import io.sluice.definition.LoadRequest;
import io.sluice.definition.python.PythonCode;
import io.sluice.definition.secret.SecretStore;
import io.sluice.definition.secret.SecretUses;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.definition.yaml.YamlFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads one pipeline from its files. */
public final class DefinitionReader {
  private final LoadRequest request;
  private final LoadRequest.Selection selection;
  private final Problems problems;
  private final SecretStore secrets;
  private final Resolver resolver;
  private final YamlFile file;

  public DefinitionReader(LoadRequest request, Problems problems) {
    this.request = request;
    this.selection = request.selection();
    this.problems = problems;
    this.secrets = new SecretStore(request, problems);
    this.resolver = new Resolver(request, secrets, problems);
    this.file = mainFile(request);
  }

  public Optional<Definition> read() {
    try {
      Yaml document =
          resolver
              .includes()
              .read(file, "Name a YAML file, or a folder with a pipeline.yaml or a stack.yaml.");
      return document instanceof Yaml.Refused
          ? Optional.empty()
          : choose(document).map(this::expand);
    } finally {
      problems.hide(secrets.used());
    }
  }

  private static YamlFile mainFile(LoadRequest request) {
    Path given = request.pipeline();
    Path start = request.workingDirectory();
    if (!Files.isDirectory(start.resolve(given))) {
      return YamlFile.named(given, start);
    }
    return Stream.of("pipeline.yaml", "pipeline.yml", "stack.yaml", "stack.yml")
        .map(name -> YamlFile.named(given.resolve(name), start))
        .filter(each -> Files.exists(each.path()))
        .findFirst()
        .orElse(YamlFile.named(given.resolve("pipeline.yaml"), start));
  }

  private Optional<StackFile.Chosen> choose(Yaml document) {
    boolean isStack = StackFile.isStack(document);
    Optional<YamlFile> ofEnvironment =
        selection.environment().flatMap(name -> beside("variables." + name + ".yaml"));
    if (!isStack && selection.environment().isPresent() && ofEnvironment.isEmpty()) {
      problems.invalid(
          file.line(0),
          "--env is '%s', but this file is a pipeline and has no environments"
              .formatted(selection.environment().get()),
          "Name its stack, put a variables.%s.yaml beside it, or leave --env out."
              .formatted(selection.environment().get()));
      return Optional.empty();
    }
    if (!isStack) {
      ofEnvironment.ifPresent(resolver.variables()::addFile);
    } else if (selection.variableFiles().isEmpty()) {
      ofEnvironment.or(() -> beside("variables.yaml")).ifPresent(resolver.variables()::addFile);
    }
    for (Path given : selection.variableFiles()) {
      resolver.variables().addFile(YamlFile.named(given, request.workingDirectory()));
    }
    if (isStack) {
      return new StackFile(selection, resolver, problems).choose(document);
    }
    return Optional.of(
        new StackFile.Chosen(
            document, new Yaml.Mapping(List.of(), file.line(1)), VariableScope.EMPTY, false));
  }

  private Definition expand(StackFile.Chosen chosen) {
    Deployment deployment = new Deployment(resolver, problems);
    Yaml expanded =
        new Expansion(resolver, deployment, problems)
            .expand(chosen.pipeline(), chosen.settings(), chosen.scope());
    Yaml pipeline = new SecretUses(problems).check(expanded);
    if (pipeline instanceof Yaml.Mapping keys) {
      resolver.variables().checkArgumentsAreMentioned(file.line(0));
      if (!chosen.isOfStack()) {
        checkName(keys);
      }
    }
    return new Definition(
            pipeline,
            file.realFolder(problems),
            deployment.catalog(),
            deployment.schema(),
            secrets.used())
        .withPython(
            new PythonCode(
                request.extensions().python(), secrets, request.variables(), deployment::packages));
  }

  private void checkName(Yaml.Mapping pipeline) {
    if (pipeline.get("name").orElse(null) instanceof Yaml.Text name
        && selection.pipeline().filter(wanted -> !wanted.equals(name.text())).isPresent()) {
      problems.invalid(
          name.location(),
          "--pipeline is '%s', but this file's only pipeline is '%s'"
              .formatted(selection.pipeline().orElseThrow(), name.text()),
          "Name the other pipeline's file or stack, or leave --pipeline out.");
    }
  }

  private Optional<YamlFile> beside(String name) {
    return name.matches("[\\w.-]+")
        ? Optional.of(file.sibling(name)).filter(found -> Files.exists(found.path()))
        : Optional.empty();
  }
}
