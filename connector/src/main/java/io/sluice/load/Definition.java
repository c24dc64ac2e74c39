package io.sluice.load;

import io.sluice.spec.Secrets;
import java.nio.file.Path;
import java.util.Optional;

/**
 * One pipeline's YAML as plain values: its includes, variables and secrets are in place.
 *
 * @param folder where its relative paths start
 * @param catalog with the schema, what qualifies a bare table name
 */
record Definition(
    Yaml pipeline,
    Path folder,
    Optional<Yaml.Text> catalog,
    Optional<Yaml.Text> schema,
    Secrets secrets) {

  /** Empty if there is nothing to parse; the problems then say why. */
  static Optional<Definition> read(LoadRequest request, Problems problems) {
    return problems.withinLimits(() -> readAnyFormat(request, problems));
  }

  private static Optional<Definition> readAnyFormat(LoadRequest request, Problems problems) {
    if (PlumberProject.recognises(request)) {
      return PlumberProject.read(request, problems);
    }
    if (DltProject.recognises(request)) {
      return DltProject.read(request, problems);
    }
    return new DefinitionReader(request, problems).read();
  }
}
