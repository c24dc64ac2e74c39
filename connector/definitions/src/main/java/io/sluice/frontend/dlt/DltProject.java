package io.sluice.frontend.dlt;

import io.sluice.definition.Definition;
import io.sluice.definition.LoadRequest;
import io.sluice.definition.secret.SecretStore;
import io.sluice.definition.secret.SecretUses;
import io.sluice.definition.yaml.DefinitionPaths;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.IdleClauses;
import io.sluice.definition.yaml.Includes;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.definition.yaml.YamlFile;
import io.sluice.error.Location;
import io.sluice.pipeline.LooseFiles;
import io.sluice.pipeline.Vocabulary;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The front end for DLT and Spark Declarative Pipelines: SQL files and notebooks, with or without a
 * spec.
 */
final class DltProject {
  /**
   * Checkpoints are kept by name, so it must not change when a folder is renamed or one of its
   * files is run.
   */
  private static final String USUAL_NAME = "dlt";

  private static final List<String> SPECS = List.of("spark-pipeline.yml", "spark-pipeline.yaml");
  private static final List<String> OF_YAML =
      List.of("pipeline.yaml", "pipeline.yml", "stack.yaml", "stack.yml");
  private static final Fields.Keys SPEC =
      Fields.Keys.of(
          "the pipeline spec", "name storage libraries catalog database schema configuration");
  private static final Fields.Keys LIBRARY =
      new Fields.Keys("a library", List.of("glob", "file", "notebook"));

  private final LoadRequest request;
  private final Problems problems;
  private final YamlFile given;
  private final IdleClauses idle = new IdleClauses();

  DltProject(LoadRequest request, Problems problems) {
    this.request = request;
    this.problems = problems;
    this.given = YamlFile.named(request.pipeline(), request.workingDirectory());
  }

  /** A spec or a file of SQL, or a folder that has one and no pipeline in YAML. */
  boolean exists() {
    Path path = given.path();
    if (!Files.isDirectory(path)) {
      return specFile().isPresent() || DltFiles.isSource(path);
    }
    return OF_YAML.stream().noneMatch(name -> Files.exists(path.resolve(name)))
        && (specFile().isPresent() || !sourcesWithoutSpec().isEmpty());
  }

  Optional<Definition> read(Map<String, String> mounts) {
    Optional<YamlFile> file = specFile();
    Optional<Fields> spec =
        file.flatMap(
            yaml ->
                Fields.of(new Includes(problems).read(yaml, "Correct the path."), SPEC, problems));
    if (file.isPresent() && spec.isEmpty()) {
      return Optional.empty();
    }
    Location start = file.orElse(given).line(0);
    String name =
        spec.flatMap(keys -> keys.requiredText("name", "Add one."))
            .map(Yaml.Text::text)
            .orElse(USUAL_NAME);
    checkSelection(name, start);
    spec.flatMap(keys -> keys.text("storage"))
        .ifPresent(
            storage -> idle.add(storage.location(), "storage (checkpoints are under the root)"));
    Optional<Yaml.Text> catalog = spec.flatMap(keys -> keys.text("catalog"));
    Optional<Yaml.Text> schema = spec.flatMap(DltProject::schemaOf);
    List<Yaml.Entry> configuration =
        spec.map(keys -> keys.entries("configuration")).orElse(List.of());
    DltVariables variables = new DltVariables(request, configuration, problems);
    SecretStore secrets = new SecretStore(request, problems);
    DltScript script = new DltScript(variables, idle, problems);
    Path folder = given.realFolder(problems);
    DefinitionPaths paths =
        new DefinitionPaths(folder, request.workingDirectory(), mounts, problems);
    DltReaders readers = new DltReaders(secrets, new FormatByEnding(paths), idle);
    PythonSources python =
        new PythonSources(
            new PythonSources.Surroundings(
                request, name, homeFolder(), List.of(), catalog, schema, paths),
            script,
            readers,
            variables);
    for (YamlFile source :
        spec.map(keys -> libraries(file.orElseThrow(), keys)).orElseGet(this::sourcesWithoutSpec)) {
      read(source, spec.isPresent() || source.equals(given), script, python);
    }
    List<Yaml> nodes = new DltNodes(python.run(), readers, python, problems).all();
    if (nodes.isEmpty() && problems.count() == 0) {
      problems.invalid(
          start,
          "the pipeline defines no table or view",
          "Add one, as in CREATE MATERIALIZED VIEW name AS SELECT ...");
    }
    List<Yaml.Entry> settings =
        variables.configured().stream().filter(idle::isSparkSetting).toList();
    MappingBuilder pipeline =
        new MappingBuilder(start)
            .put("name", name)
            .put("nodes", nodes)
            .putMap("configuration", settings);
    variables.noteUnused(start);
    idle.giveNotice(problems);
    problems.hide(secrets.used());
    if (nodes.isEmpty()) {
      return Optional.empty();
    }
    Yaml checked = new SecretUses(problems).check(pipeline.build());
    Path entry =
        Files.isDirectory(given.path()) ? folder : folder.resolve(given.path().getFileName());
    Optional<LooseFiles> loose =
        spec.isPresent() ? Optional.empty() : Optional.of(new LooseFiles(entry, given.shown()));
    return Optional.of(
        new Definition(checked, folder, catalog, schema, secrets.used(), loose, Vocabulary.DLT));
  }

  /** A folder also holds modules, tests and scripts, so its Python runs only if it declares. */
  private void read(YamlFile source, boolean isListed, DltScript script, PythonSources python) {
    List<Yaml.Text> code = new ArrayList<>();
    script.read(new Notebooks(code::add, idle, problems).cellsOf(source));
    if (isListed || code.stream().anyMatch(Notebooks::declares)) {
      python.add(source, code);
    }
  }

  private YamlFile homeFolder() {
    return Files.isDirectory(given.path()) ? given : given.include(Path.of("."));
  }

  private Optional<YamlFile> specFile() {
    if (!Files.isDirectory(given.path())) {
      boolean isSpec =
          String.valueOf(given.path().getFileName()).matches("spark-pipeline.*\\.ya?ml");
      return isSpec ? Optional.of(given) : Optional.empty();
    }
    return SPECS.stream()
        .map(name -> YamlFile.named(request.pipeline().resolve(name), request.workingDirectory()))
        .filter(file -> Files.exists(file.path()))
        .findFirst();
  }

  private List<YamlFile> sourcesWithoutSpec() {
    return Files.isDirectory(given.path()) ? new DltFiles(problems).under(given) : List.of(given);
  }

  private List<YamlFile> libraries(YamlFile file, Fields spec) {
    spec.required("libraries", "List the sources, as in [{glob: {include: transformations/**}}].");
    Map<Path, YamlFile> files = new LinkedHashMap<>();
    for (Fields library : spec.objects("libraries", LIBRARY)) {
      for (String kind : LIBRARY.known()) {
        String key = kind.equals("glob") ? "include" : "path";
        library
            .object(kind, Fields.Keys.of("a " + kind, key))
            .flatMap(keys -> keys.requiredText(key, "Name the files."))
            .map(path -> new DltFiles(problems).matching(file, path))
            .orElse(List.of())
            .forEach(found -> files.putIfAbsent(found.path(), found));
      }
    }
    return List.copyOf(files.values());
  }

  private static Optional<Yaml.Text> schemaOf(Fields spec) {
    if (spec.get("database").isPresent()) {
      spec.forbid("schema", "is another name of 'database', which is set too");
    }
    return spec.text("database").or(() -> spec.text("schema"));
  }

  private void checkSelection(String name, Location start) {
    Optional<String> environment = request.selection().environment();
    if (environment.isPresent()) {
      problems.invalid(
          start,
          "--env is '%s', but a SQL pipeline has no environments".formatted(environment.get()),
          "Give its values with --var or --var-file.");
    }
    String wanted = request.selection().pipeline().orElse(name);
    if (!wanted.equals(name)) {
      problems.invalid(
          start,
          "--pipeline is '%s', but the only pipeline here is '%s'".formatted(wanted, name),
          "Leave --pipeline out.");
    }
  }
}
