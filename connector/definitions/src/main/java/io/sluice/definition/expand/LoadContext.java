package io.sluice.definition.expand;

import io.sluice.definition.Extensions;
import io.sluice.definition.python.LaktoryCalls;
import io.sluice.definition.yaml.DefinitionPaths;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.error.PipelineException;
import io.sluice.pipeline.PipelineSpec;
import java.util.Optional;
import java.util.function.Function;

/** What every parser of one pipeline's parts needs. */
public record LoadContext(
    String pipelineName,
    PipelineSpec.Root root,
    DefinitionPaths paths,
    Warehouse warehouse,
    Extensions extensions,
    Optional<LaktoryCalls> python,
    Problems problems) {
  /** For the parts of that node. */
  public LoadContext within(Yaml.Mapping node) {
    Optional<LaktoryCalls> own =
        python.map(outer -> new LaktoryCalls(outer.code(), outer.pipeline(), node));
    return new LoadContext(pipelineName, root, paths, warehouse, extensions, own, problems);
  }

  /** For a name that is no class of that type. Empty, with a problem, unless Python has it. */
  public <T> Optional<T> inPython(
      String key, Yaml.Text name, Class<?> type, Function<LaktoryCalls, T> bind) {
    String remedy =
        "Name a Python function as module.function, or implement %s and add its jar with --jars."
            .formatted(type.getName());
    if (python.isPresent() && LaktoryCalls.isFunction(name.text())) {
      try {
        return python.map(bind);
      } catch (PipelineException failure) {
        remedy = LaktoryCalls.remedy(remedy, failure);
      }
    }
    invalid(
        name.location(),
        "%s '%s' is no Java class on the class path".formatted(key, name.text()),
        remedy);
    return Optional.empty();
  }

  public void invalid(Location location, String description, String remedy) {
    problems.invalid(location, description, remedy);
  }
}
