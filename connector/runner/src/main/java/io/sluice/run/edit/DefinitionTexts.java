package io.sluice.run.edit;

import io.sluice.error.Credentials;
import io.sluice.pipeline.CustomReader;
import io.sluice.pipeline.FunctionStep;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.pipeline.SnapshotSource;
import io.sluice.provenance.Digest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * For each node, a hash of its text and that of all nodes above it. While that stays the same, a
 * run need not resolve the node's query ahead of its turn.
 */
public final class DefinitionTexts {
  private final Map<String, String> hashes = new HashMap<>();

  public DefinitionTexts(PipelineSpec pipeline) {
    for (String name : pipeline.graph().order()) {
      NodeSpec node = pipeline.node(name);
      List<String> above = pipeline.graph().upstreamOf(name).stream().map(this::of).toList();
      List<Optional<String>> versions =
          node.steps().stream()
              .filter(FunctionStep.class::isInstance)
              .map(step -> ((FunctionStep) step).version())
              .toList();
      boolean hasCode =
          above.contains("")
              || versions.contains(Optional.<String>empty())
              || node.sources().stream()
                  .anyMatch(
                      read ->
                          read.origin() instanceof CustomReader
                              || read.origin() instanceof SnapshotSource);
      String text = node.labels().text().get() + pipeline.configuration() + above;
      text += versions.stream().flatMap(Optional::stream).collect(Collectors.joining());
      hashes.put(
          name, hasCode ? "" : Digest.ofText(Credentials.hide(pipeline.secrets().hide(text))));
    }
  }

  /** Empty if Java code is part of it, which can change while the text does not. */
  String of(String node) {
    return Objects.requireNonNull(hashes.get(node));
  }
}
