package io.sluice.frontend.bundle;

import io.sluice.definition.LoadRequest;
import io.sluice.definition.yaml.Includes;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.SqlMistake;
import io.sluice.definition.yaml.Yaml;
import io.sluice.definition.yaml.YamlFile;
import io.sluice.error.Location;
import io.sluice.pipeline.DatasetNames;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;

/**
 * The chosen target of a bundle.
 *
 * @param bundle with this target's changes
 */
record BundleTarget(String name, Yaml bundle, BundleValues values) {
  private static final String VARIABLE_PREFIX = "BUNDLE_VAR_";

  /**
   * That of {@code --env}, or else the default one.
   *
   * @throws SqlMistake if there is none
   */
  static BundleTarget of(Yaml whole, YamlFile file, LoadRequest request, Problems problems) {
    Yaml.Entry target = chosen(whole, request, problems);
    Location at = target.location();
    if (!DatasetNames.isPart(target.key().replace('.', '_'))) {
      throw new SqlMistake(
          at, "'%s' cannot name a target".formatted(target.key()), "Use letters, digits and '_'.");
    }
    MappingBuilder changes = new MappingBuilder(at);
    for (String key : List.of("bundle", "workspace", "resources", "sync")) {
      changes.put(key, target.value().at(key));
    }
    Yaml bundle = BundleFiles.merged(whole, changes.build());
    Map<String, Yaml> given = new HashMap<>();
    given.put("bundle.target", literal(target.key(), at));
    given.put("bundle.environment", literal(target.key(), at));
    given.put("workspace.file_path", literal(deployedFolder(bundle, file).toString(), at));
    Path overrides = Path.of(".databricks", "bundle", target.key(), "variable-overrides.json");
    if (Files.exists(file.include(overrides).path())) {
      addFile(file.include(overrides), given, problems);
    }
    for (Map.Entry<String, String> variable : request.environment().entrySet()) {
      if (variable.getKey().startsWith(VARIABLE_PREFIX)) {
        String name = variable.getKey().substring(VARIABLE_PREFIX.length());
        given.put(name, new Yaml.Text(variable.getValue(), new Location(variable.getKey(), 0)));
      }
    }
    for (Path values : request.selection().variableFiles()) {
      addFile(YamlFile.named(values, request.workingDirectory()), given, problems);
    }
    request
        .variables()
        .forEach((name, value) -> given.put(name, new Yaml.Text(value, new Location("--var", 0))));
    return new BundleTarget(
        target.key(), bundle, new BundleValues(bundle, target.value(), given, problems));
  }

  private static Yaml.Entry chosen(Yaml whole, LoadRequest request, Problems problems) {
    Location start = whole.location();
    List<Yaml.Entry> targets =
        problems.entriesAt(whole, whole.at("targets").isPresent() ? "targets" : "environments");
    if (targets.isEmpty()) {
      targets = List.of(new Yaml.Entry("default", start, new Yaml.Null(start)));
    }
    List<String> names = targets.stream().map(Yaml.Entry::key).toList();
    String remedy = "Give --env one of %s.".formatted(String.join(", ", names));
    Optional<String> wanted = request.selection().environment();
    if (wanted.isPresent()) {
      if (!names.contains(wanted.get())) {
        throw new SqlMistake(
            start, "the bundle has no target '%s'".formatted(wanted.get()), remedy);
      }
      return targets.get(names.indexOf(wanted.get()));
    }
    List<Yaml.Entry> usual =
        targets.stream()
            .filter(each -> names.size() == 1 || each.value().wordAt("default").matches("(?i)true"))
            .toList();
    if (usual.size() != 1) {
      throw new SqlMistake(start, "the bundle has no single default target", remedy);
    }
    return usual.get(0);
  }

  /** Databricks copies the nearest folder that holds the bundle and all its {@code sync.paths}. */
  private static Path deployedFolder(Yaml bundle, YamlFile file) {
    Path home = file.path().resolveSibling(".").normalize();
    int levels =
        bundle.at("sync", "paths").map(Yaml::parts).orElse(List.of()).stream()
            .map(path -> path.wordAt().replaceFirst("(?s)^(?:\\./)?((?:\\.\\.(?:/|$))*+).*", "$1"))
            .mapToInt(steps -> StringUtils.countMatches(steps, ".."))
            .max()
            .orElse(0);
    return home.resolve("../".repeat(levels)).normalize();
  }

  private static void addFile(YamlFile file, Map<String, Yaml> given, Problems problems) {
    Yaml values = new Includes(problems).read(file, "Correct --var-file.");
    problems
        .entries(values, "a file of variables")
        .forEach(entry -> given.put(entry.key(), entry.value()));
  }

  private static Yaml literal(String text, Location at) {
    return new Yaml.Text(text, at, Yaml.Trait.EXPANDED);
  }
}
