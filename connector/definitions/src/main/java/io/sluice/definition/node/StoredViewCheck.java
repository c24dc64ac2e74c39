package io.sluice.definition.node;

import io.sluice.definition.yaml.Problems;
import io.sluice.error.Location;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeView;
import io.sluice.pipeline.SourceSpec;
import io.sluice.pipeline.SqlStep;
import io.sluice.pipeline.Step;
import io.sluice.spec.Format;
import java.util.Map;

/** A stored view is SQL that other sessions run, so all of its node must be SQL over tables. */
record StoredViewCheck(Map<String, NodeSpec> nodes, Problems problems) {
  void check(NodeSpec node) {
    if (node.views().stream().noneMatch(NodeView.Stored.class::isInstance)) {
      return;
    }
    Location view = node.views().get(0).location();
    if (node.steps().size() != 1
        || !(node.steps().get(0) instanceof SqlStep sql)
        || sql.statements().size() != 1) {
      problems.invalid(
          view,
          "a stored view needs exactly one step, of one SQL query",
          "Write it as one query, or use pipeline_view_name.");
    }
    if (!node.rules().isEmpty()) {
      problems.invalid(
          view,
          "a stored view cannot have expectations",
          "Move them to the node that stores the rows, or use pipeline_view_name.");
    }
    for (SourceSpec source : node.sources()) {
      SourceSpec.Shaping shaping = source.shaping();
      if (source.isStream() || !isStored(source.origin())) {
        problems.invalid(
            source.location(),
            "a stored view reads only Delta tables and other stored views, as a batch and without"
                + " reader options",
            "Store these rows in a table first, or use pipeline_view_name.");
      } else if (!shaping.renames().isEmpty()
          || !shaping.drops().isEmpty()
          || shaping.dropDuplicates().isPresent()) {
        problems.invalid(
            source.location(),
            "the source of a stored view takes only filter and selects",
            "Do the rest in the view's SQL.");
      }
    }
    for (Step step : node.steps()) {
      for (Step.Input input : step.inputs()) {
        if (input instanceof Step.Node other
            && !isStored(new SourceSpec.NodeOutput(other.name(), Map.of(), true))) {
          problems.invalid(
              step.location(),
              "a stored view cannot read node '%s', which has no Delta table"
                  .formatted(other.name()),
              "Give it one, or use pipeline_view_name.");
        }
      }
    }
  }

  private boolean isStored(SourceSpec.Origin origin) {
    if (origin instanceof SourceSpec.NodeOutput output) {
      NodeSpec other = nodes.get(output.node()); // One that is missing has its own error.
      return output.options().isEmpty()
          && (other == null
              || other.views().stream().anyMatch(NodeView.Stored.class::isInstance)
              || other.primarySink().filter(sink -> sink.spec().hasTable()).isPresent());
    }
    return origin instanceof SourceSpec.Table table
        && table.format() == Format.DELTA
        && table.options().isEmpty();
  }
}
