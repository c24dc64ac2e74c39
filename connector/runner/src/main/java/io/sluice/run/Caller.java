package io.sluice.run;

import io.sluice.error.Location;
import io.sluice.frontend.CodeDefinition;
import java.util.Objects;
import java.util.Set;

/**
 * Finds the line of a program that called the pipeline API, so that errors name it as they would a
 * line of YAML.
 */
final class Caller {
  private static final Set<String> OWN =
      Set.of(
          Caller.class.getName(),
          Pipeline.class.getName(),
          PipelineBuilder.class.getName(),
          NodeBuilder.class.getName());

  private Caller() {}

  static CodeDefinition.At gave(Object value) {
    return new CodeDefinition.At(
        StackWalker.getInstance()
            .walk(frames -> frames.filter(frame -> !OWN.contains(frame.getClassName())).findFirst())
            .map(
                frame ->
                    new Location(
                        Objects.requireNonNullElse(frame.getFileName(), frame.getClassName()),
                        Math.max(0, frame.getLineNumber())))
            .orElse(new Location("(code)", 0)),
        value);
  }
}
