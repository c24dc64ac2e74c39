package io.sluice.frontend.bundle;

import io.sluice.definition.LoadRequest;
import io.sluice.definition.yaml.DefinitionPaths;
import io.sluice.definition.yaml.IdleClauses;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.SqlMistake;
import io.sluice.definition.yaml.Yaml;
import io.sluice.definition.yaml.YamlFile;
import io.sluice.error.Location;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Takes from a bundle what decides a pipeline's rows. The rest is about its deployment. */
public final class BundleReader {
  public static final List<String> FILES = List.of("databricks.yml", "databricks.yaml");

  private static final Pattern EDITABLE = Pattern.compile("(?s)(?:-e|--editable)[ =]+(.+)");
  private static final Map<String, String> IDLE =
      new TreeMap<>(
          Map.of(
              "storage", "storage (checkpoints are under the root)",
              "event_log", "event_log (it is under the root)",
              "notifications", "notifications",
              "environment", "environment (nothing is installed)"));

  private final BundleFiles files;
  private final BundleTarget target;
  private final BundleValues values;
  private final IdleClauses idle;
  private final Problems problems;

  private BundleReader(
      BundleFiles files, BundleTarget target, IdleClauses idle, Problems problems) {
    this.files = files;
    this.target = target;
    this.values = target.values();
    this.idle = idle;
    this.problems = problems;
  }

  /** The pipeline and target that the request selects. Empty if there are problems. */
  public static Optional<BundlePipeline> read(
      YamlFile file, LoadRequest request, IdleClauses idle, Problems problems) {
    BundleFiles files = new BundleFiles(file, problems);
    Yaml whole = files.read();
    if (problems.count() > 0) {
      return Optional.empty();
    }
    try {
      BundleTarget target = BundleTarget.of(whole, file, request, problems);
      BundlePipeline pipeline =
          new BundleReader(files, target, idle, problems).pipeline(request.selection().pipeline());
      return problems.count() > 0 ? Optional.empty() : Optional.of(pipeline);
    } catch (SqlMistake mistake) {
      mistake.reportTo(problems);
      return Optional.empty();
    }
  }

  private BundlePipeline pipeline(Optional<String> wanted) {
    Yaml.Entry chosen = chosen(wanted);
    Yaml pipeline = values.resolve(chosen.value());
    if (Stream.of("ingestion_definition", "gateway_definition")
        .anyMatch(key -> pipeline.at(key).isPresent())) {
      throw new SqlMistake(
          chosen.location(),
          "'%s' is a managed connector, which only Databricks runs".formatted(chosen.key()),
          "Choose a pipeline that has libraries.");
    }
    noteIdle(pipeline);
    List<Yaml.Entry> configuration = new ArrayList<>();
    Map<String, SqlMistake> unresolved = new LinkedHashMap<>();
    for (Yaml.Entry entry : settingsOf(pipeline)) {
      try {
        configuration.add(entry.with(values.resolve(entry.value())));
      } catch (SqlMistake mistake) {
        unresolved.put(entry.key(), mistake);
      }
    }
    return new BundlePipeline(
        chosen.key() + "-" + target.name(),
        Path.of(".sluice", "targets", target.name()),
        text(pipeline, "catalog"),
        text(pipeline, "schema").or(() -> text(pipeline, "target")),
        libraries(pipeline),
        importRoots(pipeline),
        configuration,
        unresolved,
        values.names());
  }

  private Yaml.Entry chosen(Optional<String> wanted) {
    Location start = target.bundle().location();
    List<Yaml.Entry> pipelines = entries(target.bundle(), "resources", "pipelines");
    if (pipelines.isEmpty()) {
      throw new SqlMistake(
          start,
          "the bundle's YAML has no pipeline for target '%s'".formatted(target.name()),
          "Add one under resources.pipelines, or name the folder of the sources instead.");
    }
    List<String> keys = pipelines.stream().map(Yaml.Entry::key).toList();
    int index = wanted.map(keys::indexOf).orElse(keys.size() == 1 ? 0 : -1);
    if (index < 0) {
      throw new SqlMistake(
          start,
          wanted
              .map("the bundle has no pipeline '%s'"::formatted)
              .orElse("the bundle has several pipelines"),
          "Give --pipeline one of %s.".formatted(String.join(", ", keys)));
    }
    return pipelines.get(index);
  }

  private void noteIdle(Yaml pipeline) {
    IDLE.forEach(
        (key, clause) -> pipeline.at(key).ifPresent(value -> idle.add(value.location(), clause)));
    pipeline
        .textAt("continuous")
        .filter(flag -> !flag.text().equalsIgnoreCase("false"))
        .ifPresent(flag -> idle.add(flag.location(), "continuous (give --continuous)"));
    Stream.of(target.bundle().at("python"), target.bundle().at("experimental", "python"))
        .flatMap(Optional::stream)
        .forEach(code -> idle.add(code.location(), "python (the bundle's own code is not run)"));
  }

  /** A cluster's settings of SQL decide results too. Its others are about its machines. */
  private List<Yaml.Entry> settingsOf(Yaml pipeline) {
    List<Yaml.Entry> settings = new ArrayList<>();
    try {
      for (Yaml cluster : items(pipeline, "clusters")) {
        if (!cluster.wordAt("label").equalsIgnoreCase("maintenance")) {
          entries(cluster, "spark_conf").stream()
              .filter(entry -> entry.key().startsWith("spark.sql."))
              .forEach(settings::add);
        }
      }
    } catch (SqlMistake mistake) {
      mistake.reportTo(problems);
    }
    settings.addAll(entries(pipeline, "configuration"));
    return settings;
  }

  private List<BundlePipeline.Library> libraries(Yaml pipeline) {
    List<BundlePipeline.Library> libraries = new ArrayList<>();
    List<Yaml> listed = items(pipeline, "libraries");
    if (listed.isEmpty()) {
      problems.invalid(
          pipeline.location(),
          "the pipeline has no 'libraries'",
          "List the sources, as in [{glob: {include: transformations/**}}].");
    }
    for (Yaml library : listed) {
      for (Yaml.Entry kind : entries(library)) {
        switch (kind.key()) {
          case "notebook", "file", "glob" -> {
            String key = kind.key().equals("glob") ? "include" : "path";
            if (values.resolve(kind.value()).at(key).isEmpty()) {
              problems.invalid(
                  kind.location(), "a %s has no '%s'".formatted(kind.key(), key), "Add one.");
            }
            text(kind.value(), key)
                .ifPresent(
                    path -> libraries.add(new BundlePipeline.Library(files.fileOf(path), path)));
          }
          case "jar", "maven", "whl" ->
              idle.add(kind.location(), kind.key() + " libraries (nothing is installed)");
          default ->
              problems.invalid(
                  kind.location(),
                  "'%s' is no kind of library".formatted(kind.key()),
                  "Write notebook, file or glob.");
        }
      }
    }
    return libraries;
  }

  /** Its root, and the packages of the bundle that it installs in place. */
  private List<Path> importRoots(Yaml pipeline) {
    List<Path> roots = new ArrayList<>();
    text(pipeline, "root_path").flatMap(this::folderAt).ifPresent(roots::add);
    for (Yaml dependency :
        pipeline.at("environment", "dependencies").map(Yaml::parts).orElse(List.of())) {
      Matcher editable = EDITABLE.matcher(dependency.wordAt());
      if (editable.matches()
          && values.resolve(new Yaml.Text(editable.group(1), dependency.location()))
              instanceof Yaml.Text path) {
        folderAt(path)
            .map(home -> Files.isDirectory(home.resolve("src")) ? home.resolve("src") : home)
            .ifPresent(roots::add);
      }
    }
    return roots;
  }

  private Optional<Path> folderAt(Yaml.Text path) {
    return DefinitionPaths.pathOf(path, problems)
        .map(folder -> files.fileOf(path).include(folder).path().normalize());
  }

  /** It reports a missing value itself, so that one run asks for all of them. */
  private Optional<Yaml.Text> text(Yaml owner, String key) {
    try {
      return values
          .at(owner, List.of(key))
          .flatMap(value -> problems.text(value, "'%s'".formatted(key)));
    } catch (SqlMistake mistake) {
      mistake.reportTo(problems);
      return Optional.empty();
    }
  }

  private List<Yaml> items(Yaml owner, String key) {
    return values
        .at(owner, List.of(key))
        .map(list -> problems.items(list, "'%s'".formatted(key)))
        .orElse(List.of());
  }

  private List<Yaml.Entry> entries(Yaml owner, String... keys) {
    String what = keys.length == 0 ? "a library" : "'%s'".formatted(String.join(".", keys));
    return values
        .at(owner, List.of(keys))
        .map(map -> problems.entries(map, what))
        .orElse(List.of());
  }
}
