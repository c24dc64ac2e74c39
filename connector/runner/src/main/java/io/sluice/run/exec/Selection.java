package io.sluice.run.exec;

import io.sluice.definition.node.Availability;
import io.sluice.error.DefinitionException;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Suggestions;
import io.sluice.pipeline.Graph;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.RunOptions;
import io.sluice.run.RunSettings;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The nodes that {@code --select} means. */
public final class Selection {
  private Selection() {}

  /**
   * A pattern that matches nothing is refused.
   *
   * @throws DefinitionException if one of the nodes cannot run here
   */
  public static Set<String> runnable(PipelineSpec pipeline, RunOptions options) {
    Set<String> chosen = of(pipeline, options);
    Availability.check(pipeline, chosen);
    return chosen;
  }

  /** A test comes with the node that it reads. */
  public static Set<String> of(PipelineSpec pipeline, RunOptions options) {
    return of(pipeline, RunSettings.of(options));
  }

  public static Set<String> of(PipelineSpec pipeline, RunSettings settings) {
    Set<String> chosen = matching(pipeline, settings.selects());
    Set<String> allowed = matching(pipeline, pipeline.selects());
    if (chosen.retainAll(allowed) && chosen.isEmpty()) {
      throw new PipelineException(
          ErrorCode.OPTION_INVALID,
          "None of those nodes is among %s, which the pipeline selects."
              .formatted(pipeline.selects()),
          "Choose others, or another --pipeline.");
    }
    for (NodeSpec node : pipeline.nodes()) {
      if (node.handling().onRequest()
          && !settings.includesTests()
          && !settings.selects().contains(node.name())) {
        chosen.remove(node.name());
      } else if (node.handling().onRequest()
          && allowed.contains(node.name())
          && pipeline.graph().upstreamOf(node.name()).stream().anyMatch(chosen::contains)) {
        chosen.add(node.name());
      }
    }
    return chosen;
  }

  private static Set<String> matching(PipelineSpec pipeline, List<String> patterns) {
    Graph graph = pipeline.graph();
    Set<String> chosen = new HashSet<>(patterns.isEmpty() ? graph.order() : List.of());
    for (String pattern : patterns) {
      String name = pattern.strip().replaceFirst("^\\*", "").replaceFirst("\\*$", "");
      Set<String> named =
          name.isEmpty() && !pattern.isBlank() ? Set.copyOf(graph.order()) : named(pipeline, name);
      chosen.addAll(named);
      if (pattern.strip().startsWith("*")) {
        chosen.addAll(graph.above(named));
      }
      if (pattern.strip().endsWith("*")) {
        chosen.addAll(graph.below(named));
      }
    }
    return chosen;
  }

  private static Set<String> named(PipelineSpec pipeline, String name) {
    if (pipeline.lineage().containsKey(name)) {
      // A table's further flows have its name as a tag.
      return Stream.concat(
              Stream.of(name),
              Agenda.fellowFlows(pipeline).getOrDefault(name, Set.of()).stream()
                  .filter(flow -> pipeline.node(flow).labels().tags().contains(name)))
          .collect(Collectors.toSet());
    }
    Set<String> labelled =
        pipeline.nodes().stream()
            .filter(node -> labelsOf(node).anyMatch(name::equals))
            .map(NodeSpec::name)
            .collect(Collectors.toSet());
    if (labelled.isEmpty()) {
      List<String> known =
          Stream.concat(
                  pipeline.graph().order().stream(),
                  pipeline.nodes().stream().flatMap(Selection::labelsOf))
              .toList();
      throw new PipelineException(
          ErrorCode.OPTION_INVALID,
          "The pipeline has no node, task or tag named '%s'.".formatted(name),
          Suggestions.nearest(name, known)
              .map("Did you mean '%s'?"::formatted)
              .orElse("Add a node."));
    }
    return labelled;
  }

  private static Stream<String> labelsOf(NodeSpec node) {
    return Stream.concat(Stream.of(node.labels().task()), node.labels().tags().stream());
  }
}
