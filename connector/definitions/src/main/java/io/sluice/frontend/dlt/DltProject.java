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
import io.sluice.frontend.bundle.BundlePipeline;
import io.sluice.frontend.bundle.BundleReader;
import io.sluice.pipeline.LooseFiles;
import io.sluice.pipeline.Vocabulary;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The front end for DLT and Spark Declarative Pipelines: SQL files and notebooks, with a spec, a
 * bundle or neither.
 */
final class DltProject {
  /**
   * Checkpoints are kept by name, so it must not change when a folder is renamed or one of its
   * files is run.
   */
  private static final String USUAL_NAME = "dlt";

  private static final Path USUAL_ROOT = Path.of(".sluice");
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

  /**
   * What a spec or a bundle says, or what holds without either.
   *
   * @param root from the pipeline's folder, unless the request has one
   */
  private record Settings(
      String name,
      Optional<Yaml.Text> catalog,
      Optional<Yaml.Text> schema,
      DltVariables variables,
      List<YamlFile> sources,
      List<Path> importRoots,
      Path root,
      Optional<LooseFiles> loose) {}

  DltProject(LoadRequest request, Problems problems) {
    this.request = request;
    this.problems = problems;
    this.given = YamlFile.named(request.pipeline(), request.workingDirectory());
  }

  /** A spec or a file of SQL, or a folder that has one and no pipeline in YAML. */
  boolean exists() {
    Path path = given.path();
    if (!Files.isDirectory(path)) {
      return specFile().isPresent() || bundleFile().isPresent() || DltFiles.isSource(path);
    }
    return OF_YAML.stream().noneMatch(name -> Files.exists(path.resolve(name)))
        && (specFile().isPresent() || bundleFile().isPresent() || !sourcesWithoutSpec().isEmpty());
  }

  Optional<Definition> read(Map<String, String> mounts) {
    Optional<YamlFile> spec = specFile();
    Optional<YamlFile> bundle = bundleFile();
    Path folder = given.realFolder(problems);
    DefinitionPaths paths =
        new DefinitionPaths(folder, request.workingDirectory(), mounts, problems);
    Optional<Settings> settings;
    if (spec.isPresent()) {
      settings =
          Fields.of(new Includes(problems).read(spec.get(), "Correct the path."), SPEC, problems)
              .map(keys -> ofSpec(spec.get(), keys));
    } else if (bundle.isPresent()) {
      settings =
          BundleReader.read(bundle.get(), request, idle, problems)
              .map(pipeline -> ofBundle(pipeline, paths));
    } else {
      settings = Optional.of(ofLooseFiles(folder));
    }
    Location start = spec.or(() -> bundle).orElse(given).line(0);
    return settings.flatMap(each -> read(each, start, paths));
  }

  private Settings ofSpec(YamlFile file, Fields spec) {
    String name = spec.requiredText("name", "Add one.").map(Yaml.Text::text).orElse(USUAL_NAME);
    checkSelection(name, file.line(0));
    spec.text("storage")
        .ifPresent(
            storage -> idle.add(storage.location(), "storage (checkpoints are under the root)"));
    return new Settings(
        name,
        spec.text("catalog"),
        schemaOf(spec),
        new DltVariables(request, spec.entries("configuration"), Set.of(), problems),
        libraries(file, spec),
        List.of(),
        USUAL_ROOT,
        Optional.empty());
  }

  private Settings ofBundle(BundlePipeline bundle, DefinitionPaths paths) {
    Map<Path, YamlFile> files = new LinkedHashMap<>();
    for (BundlePipeline.Library library : bundle.libraries()) {
      new DltFiles(problems)
          .matching(library.namedIn(), paths.mounted(library.path()))
          .forEach(found -> files.putIfAbsent(found.path(), found));
    }
    DltVariables variables =
        new DltVariables(request, bundle.configuration(), bundle.variables(), problems);
    bundle.unresolved().forEach(variables::addUnresolved);
    return new Settings(
        bundle.name(),
        bundle.catalog(),
        bundle.schema(),
        variables,
        List.copyOf(files.values()),
        bundle.importRoots(),
        bundle.root(),
        Optional.empty());
  }

  private Settings ofLooseFiles(Path folder) {
    checkSelection(USUAL_NAME, given.line(0));
    Path entry =
        Files.isDirectory(given.path()) ? folder : folder.resolve(given.path().getFileName());
    return new Settings(
        USUAL_NAME,
        Optional.empty(),
        Optional.empty(),
        new DltVariables(request, List.of(), Set.of(), problems),
        sourcesWithoutSpec(),
        List.of(),
        USUAL_ROOT,
        Optional.of(new LooseFiles(entry, given.shown())));
  }

  private Optional<Definition> read(Settings spec, Location start, DefinitionPaths paths) {
    String name = spec.name();
    Optional<Yaml.Text> catalog = spec.catalog();
    Optional<Yaml.Text> schema = spec.schema();
    DltVariables variables = spec.variables();
    SecretStore secrets = new SecretStore(request, problems);
    DltScript script = new DltScript(variables, idle, problems);
    DltReaders readers = new DltReaders(secrets, new FormatByEnding(paths), idle);
    PythonSources python =
        new PythonSources(
            new PythonSources.Surroundings(
                request,
                name,
                homeFolder(),
                spec.root(),
                spec.importRoots(),
                catalog,
                schema,
                paths),
            script,
            readers,
            variables);
    for (YamlFile source : spec.sources()) {
      read(source, spec.loose().isEmpty() || source.equals(given), script, python);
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
    if (!spec.root().equals(USUAL_ROOT)) {
      pipeline.put("root_path", spec.root().toString());
    }
    variables.noteUnused(start);
    idle.giveNotice(problems);
    problems.hide(secrets.used());
    if (nodes.isEmpty()) {
      return Optional.empty();
    }
    Yaml checked = new SecretUses(problems).check(pipeline.build());
    return Optional.of(
        new Definition(
                checked,
                paths.folder(),
                catalog,
                schema,
                secrets.used(),
                spec.loose(),
                Vocabulary.DLT)
            .withHook(python.hook()));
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
      return isSpec || listsLibraries() ? Optional.of(given) : Optional.empty();
    }
    return firstOf(SPECS);
  }

  /** Spark takes a spec of any name, and no other kind of definition has that key. */
  private boolean listsLibraries() {
    if (!given.path().toString().matches("(?is).*\\.ya?ml") || !Files.isRegularFile(given.path())) {
      return false;
    }
    return new Includes(new Problems()).text(given, given.line(0)) instanceof Yaml.Text yaml
        && yaml.text().lines().anyMatch(line -> line.startsWith("libraries:"))
        && yaml.text().lines().noneMatch(line -> line.matches("(nodes|resources):.*"));
  }

  private Optional<YamlFile> bundleFile() {
    if (Files.isDirectory(given.path())) {
      return firstOf(BundleReader.FILES);
    }
    boolean isBundle = BundleReader.FILES.contains(String.valueOf(given.path().getFileName()));
    return isBundle ? Optional.of(given) : Optional.empty();
  }

  private Optional<YamlFile> firstOf(List<String> names) {
    return names.stream()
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
          "--env is '%s', but only a bundle has targets".formatted(environment.get()),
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
