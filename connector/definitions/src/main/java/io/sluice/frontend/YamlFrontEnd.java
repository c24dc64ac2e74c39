package io.sluice.frontend;

import io.sluice.definition.Definition;
import io.sluice.definition.FrontEnd;
import io.sluice.definition.LoadRequest;
import io.sluice.definition.expand.DefinitionReader;
import io.sluice.definition.yaml.Problems;
import java.util.Map;
import java.util.Optional;

/** Sluice's own YAML, and Laktory's pipelines and stacks. */
final class YamlFrontEnd implements FrontEnd {
  /** It takes anything, and explains what is missing. */
  @Override
  public boolean recognises(LoadRequest request) {
    return true;
  }

  @Override
  public Optional<Definition> read(
      LoadRequest request, Map<String, String> mounts, Problems problems) {
    return new DefinitionReader(request, problems).read();
  }
}
