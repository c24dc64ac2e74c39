package io.sluice.frontend.plumber;

import io.sluice.definition.Definition;
import io.sluice.definition.FrontEnd;
import io.sluice.definition.LoadRequest;
import io.sluice.definition.python.PythonCode;
import io.sluice.definition.secret.SecretStore;
import io.sluice.definition.secret.SecretUses;
import io.sluice.definition.yaml.DefinitionPaths;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.IdleClauses;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.definition.yaml.YamlFile;
import io.sluice.pipeline.Vocabulary;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Lakehouse Plumber's projects. */
public final class PlumberFrontEnd implements FrontEnd {
  private static final String FILE = PlumberProject.FILE;

  /** An lhp.yaml, or a folder that has one and no native pipeline. */
  @Override
  public boolean recognises(LoadRequest request) {
    Path given = request.workingDirectory().resolve(request.pipeline());
    return given.endsWith(FILE)
        || (Files.exists(given.resolve(FILE))
            && Stream.of("pipeline.yaml", "pipeline.yml")
                .noneMatch(name -> Files.exists(given.resolve(name))));
  }

  @Override
  public Optional<Definition> read(
      LoadRequest request, Map<String, String> mounts, Problems problems) {
    YamlFile file =
        YamlFile.named(
            request.pipeline().endsWith(FILE)
                ? request.pipeline()
                : request.pipeline().resolve(FILE),
            request.workingDirectory());
    PlumberFiles files = new PlumberFiles(file, problems);
    SecretStore secrets = new SecretStore(request, problems);
    try {
      Optional<Fields> project =
          Fields.of(files.yaml(new Yaml.Text(FILE, file.line(0))), PlumberProject.KEYS, problems);
      PlumberSubstitutions substitutions =
          new PlumberSubstitutions(request, files, file.line(0), secrets, problems);
      if (project.isEmpty() || problems.count() > 0) {
        return Optional.empty();
      }
      PythonCode code =
          new PythonCode(request.extensions().python(), secrets, request.variables(), List::of);
      code.rewriteModules(text -> substitutions.applyToCode(text, file.line(0)));
      DefinitionPaths paths =
          new DefinitionPaths(files.realFolder(), request.workingDirectory(), mounts, problems);
      PlumberContext context =
          new PlumberContext(
              files,
              substitutions,
              new PlumberMetadata(project.get(), problems),
              new PlumberPython(files, request, code, secrets, paths),
              new PlumberDatasets(problems),
              new IdleClauses(),
              problems);
      Yaml pipeline = new PlumberProject(context).translate(project.get(), request);
      // The native parser would report what is left of a broken action, in words that are not
      // Plumber's.
      if (problems.count() > 0) {
        return Optional.empty();
      }
      if (secrets.used().pattern().isPresent()) {
        pipeline = new SecretUses(problems).check(pipeline);
      }
      return Optional.of(
          new Definition(
                  pipeline,
                  files.realFolder(),
                  Optional.empty(),
                  Optional.empty(),
                  secrets.used(),
                  Optional.empty(),
                  Vocabulary.PLUMBER)
              .withPython(code));
    } finally {
      problems.hide(secrets.used());
    }
  }
}
