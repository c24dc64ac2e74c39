package io.sluice.definition.expand;

import io.sluice.definition.Extensions;
import io.sluice.definition.yaml.DefinitionPaths;
import io.sluice.definition.yaml.Problems;
import io.sluice.error.Location;
import io.sluice.pipeline.PipelineSpec;

/** What every parser of one pipeline's parts needs. */
public record LoadContext(
    String pipelineName,
    PipelineSpec.Root root,
    DefinitionPaths paths,
    Warehouse warehouse,
    Extensions extensions,
    Problems problems) {

  public void invalid(Location location, String description, String remedy) {
    problems.invalid(location, description, remedy);
  }
}
