package io.sluice.definition.node;

import io.sluice.definition.yaml.Problems;
import io.sluice.error.DefinitionException;
import io.sluice.error.ErrorCode;
import io.sluice.pipeline.Notice;
import io.sluice.pipeline.PipelineSpec;
import java.util.Collection;
import java.util.List;

/** Refuses what cannot run here, such as Python, only where a command needs it. */
public final class Availability {
  private Availability() {}

  /**
   * Takes the nodes that are to be computed.
   *
   * @throws DefinitionException with the reason of each
   */
  public static void check(PipelineSpec pipeline, Collection<String> nodes) {
    Problems problems = new Problems();
    List<Notice> reasons =
        nodes.stream().flatMap(node -> pipeline.lineageOf(node).unavailable().stream()).toList();
    problems.runAndThrow(
        () -> {
          for (Notice reason : reasons) {
            problems.add(
                reason.location(),
                ErrorCode.UNSUPPORTED,
                reason.text().replaceFirst("\\.$", ""),
                "--select can leave out the nodes that need it.");
          }
        });
  }
}
