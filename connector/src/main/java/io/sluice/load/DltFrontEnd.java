package io.sluice.load;

import java.util.Optional;

/** The SQL of DLT and of Spark Declarative Pipelines. */
final class DltFrontEnd implements FrontEnd {
  @Override
  public boolean recognises(LoadRequest request) {
    return new DltProject(request, new Problems()).exists();
  }

  @Override
  public Optional<Definition> read(LoadRequest request, Problems problems) {
    return new DltProject(request, problems).read();
  }
}
