package io.sluice.frontend.dlt;

import io.sluice.definition.Definition;
import io.sluice.definition.FrontEnd;
import io.sluice.definition.LoadRequest;
import io.sluice.definition.yaml.Problems;
import java.util.Map;
import java.util.Optional;

/** The SQL of DLT and of Spark Declarative Pipelines. */
public final class DltFrontEnd implements FrontEnd {
  @Override
  public boolean recognises(LoadRequest request) {
    return new DltProject(request, new Problems()).exists();
  }

  @Override
  public Optional<Definition> read(
      LoadRequest request, Map<String, String> mounts, Problems problems) {
    return new DltProject(request, problems).read(mounts);
  }
}
