package io.sluice.frontend;

import io.sluice.definition.Definition;
import io.sluice.definition.FrontEnd;
import io.sluice.definition.LoadRequest;
import io.sluice.definition.node.DefinitionParser;
import io.sluice.definition.yaml.Problems;
import io.sluice.error.DefinitionException;
import io.sluice.frontend.dlt.DltFrontEnd;
import io.sluice.frontend.plumber.PlumberFrontEnd;
import io.sluice.pipeline.PipelineSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads and checks a pipeline in any language. It writes nothing and needs no Spark session. */
public final class PipelineLoader {
  /** The first that recognises a request reads it. */
  private static final List<FrontEnd> FRONT_ENDS =
      List.of(new PlumberFrontEnd(), new DltFrontEnd(), new YamlFrontEnd());

  private PipelineLoader() {}

  /**
   * The pipeline, ready to run.
   *
   * @param mounts for each prefix of paths, the folder or URI that stands for it
   * @throws DefinitionException with every error that it has
   */
  public static PipelineSpec load(LoadRequest request, Map<String, String> mounts) {
    Problems problems = new Problems();
    Definition definition = read(request, mounts, problems).orElseThrow(problems::toException);
    return new DefinitionParser(request, mounts, problems).parse(definition);
  }

  public static Optional<Definition> read(
      LoadRequest request, Map<String, String> mounts, Problems problems) {
    return problems.withinLimits(
        () ->
            FRONT_ENDS.stream()
                .filter(frontEnd -> frontEnd.recognises(request))
                .findFirst()
                .flatMap(frontEnd -> frontEnd.read(request, mounts, problems)));
  }
}
