package io.sluice.definition;

import io.sluice.definition.yaml.Problems;
import java.util.Map;
import java.util.Optional;

/** A language in which pipelines are written. */
public interface FrontEnd {
  /** Whether the requested file or folder is in this language. It reports no problem. */
  boolean recognises(LoadRequest request);

  /**
   * Translates the files into the one form that {@code DefinitionParser} checks.
   *
   * @param mounts only for a look at files; the parser applies them to the definition
   * @return empty if there is nothing to parse; the problems then say why
   */
  Optional<Definition> read(LoadRequest request, Map<String, String> mounts, Problems problems);
}
