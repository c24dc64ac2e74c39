package io.sluice.load;

import io.sluice.spec.Location;
import io.sluice.spec.NodeSink;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.SourceSpec;
import io.sluice.spec.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Reads one node: its sinks at once, and the rest when all that the pipeline writes is known. */
final class NodeParser {
  static final Fields.Keys KEYS =
      new Fields.Keys(
          "a node",
          List.of(
              "name",
              "comment",
              "source",
              "sources",
              "transformer",
              "expectations",
              "sinks",
              "depends_on",
              "variables"),
          Map.of(
              "primary_keys", "Move it into the merge_cdc_options of the sink.",
              "tags", "Remove it: a run takes every node.",
              "execution_task_name", "Remove it: a run takes every node.",
              "time_column", "Remove it.",
              "root_path", "Remove it, and choose the pipeline's root with --root.",
              "expectations_checkpoint_path", "Remove it: a batch keeps no checkpoint.",
              "ldp_template", "Remove it: it only matters to a deployment.",
              "dlt_template", "Remove it: it only matters to a deployment."));

  /** A mention of another node. One in {@code depends_on} only sets the order. */
  record Reference(String node, Location location, boolean readsRows) {}

  /** A node that has been read, and the nodes that it names. */
  record Parsed(NodeSpec spec, List<Reference> references) {}

  private final List<Reference> references = new ArrayList<>();
  private final List<SourceSpec> sources = new ArrayList<>();
  private final Set<String> sourceNames = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private final List<Step> steps = new ArrayList<>();
  private final Fields node;
  private final LoadContext context;
  private final Problems problems;
  private final String name;
  private final List<NodeSink> sinks;
  private boolean hasAllSources = true;
  private boolean hasPrevious;

  NodeParser(Fields node, LoadContext context) {
    this.node = node;
    this.context = context;
    this.problems = context.problems();
    this.name =
        node.requiredText("name", "Give it one that no other node has.")
            .map(Yaml.Text::text)
            .orElse("(line %d)".formatted(node.location().line()));
    this.sinks = new NodeSinksParser(context, name).parse(node);
  }

  void addWritesTo(WrittenTables tables) {
    sinks.forEach(sink -> tables.add(name, sink));
  }

  /** Takes the identity of each table that the pipeline writes. */
  Parsed parse(Set<String> written) {
    node.text("comment");
    List<Yaml> declared = declaredSources();
    SourceParser sourceParser = new SourceParser(context, written);
    for (Yaml source : declared) {
      Optional<SourceSpec> parsed = sourceParser.parse(source);
      hasAllSources &= parsed.isPresent();
      parsed.ifPresent(this::addSource);
    }
    hasPrevious = !declared.isEmpty() || !hasAllSources;

    int earlier = problems.count();
    StepParser stepParser = new StepParser(context, this::checkInput);
    List<Yaml> declaredSteps = node.get("transformer").map(stepParser::stepsOf).orElse(List.of());
    for (Yaml step : declaredSteps) {
      stepParser.parse(step).ifPresent(steps::add);
      hasPrevious = true;
    }
    boolean hasAllSteps =
        problems.count() == earlier
            && steps.size() == declaredSteps.size()
            && node.mentions("transformer") == node.get("transformer").isPresent();
    if (!hasPrevious && hasAllSteps) {
      problems.invalid(
          node.location(), "node '%s' has no rows".formatted(name), "Give it a source or a step.");
    }
    if (hasAllSources && hasAllSteps) {
      checkSourcesAreRead();
    }
    for (Yaml.Text other : node.texts("depends_on")) {
      references.add(new Reference(other.text(), other.location(), false));
    }
    return new Parsed(new NodeSpec(name, node.location(), sources, steps, sinks), references);
  }

  private List<Yaml> declaredSources() {
    Optional<Yaml> single = node.get("source");
    if (single.isPresent()) {
      node.forbid(List.of("sources"), "cannot stand beside 'source'");
      return List.of(single.get());
    }
    hasAllSources =
        node.get("sources").orElse(null) instanceof Yaml.Sequence
            || !(node.mentions("source") || node.mentions("sources"));
    return node.items("sources");
  }

  private void addSource(SourceSpec source) {
    sources.add(source);
    if (source.name().isPresent() && !sourceNames.add(source.name().get())) {
      problems.invalid(
          source.location(),
          "two sources are named '%s'".formatted(source.name().get()),
          "Give each its own name.");
    }
    if (source.origin() instanceof SourceSpec.NodeOutput output) {
      references.add(new Reference(output.node(), source.location(), true));
    }
  }

  private void checkInput(Step.Input input, Location location) {
    if (input instanceof Step.Node other) {
      references.add(new Reference(other.name(), location, true));
    } else if (input instanceof Step.Source source) {
      if (hasAllSources && sourceNames.stream().noneMatch(source.name()::equals)) {
        problems.invalid(
            location,
            "node '%s' has no source named '%s'".formatted(name, source.name()),
            Problems.didYouMean(source.name(), sourceNames) + "A source is named by its 'name'.");
      }
    } else if (!hasPrevious) {
      problems.invalid(
          location,
          "{df} is the first source here, but node '%s' has none".formatted(name),
          "Add a source, or read another node as {nodes.<name>}.");
    }
  }

  /** The rows of a further source, or the shaping of any, would otherwise vanish unnoticed. */
  private void checkSourcesAreRead() {
    List<Step.Input> inputs = steps.stream().flatMap(step -> step.inputs().stream()).toList();
    boolean firstFlowsOn = steps.isEmpty() || steps.get(0).inputs().contains(new Step.Previous());
    for (int index = 0; index < sources.size(); index++) {
      SourceSpec source = sources.get(index);
      if ((index == 0 && firstFlowsOn)
          || source.name().filter(each -> inputs.contains(new Step.Source(each))).isPresent()) {
        continue;
      }
      boolean readAsNode =
          source.origin() instanceof SourceSpec.NodeOutput output
              && inputs.contains(new Step.Node(output.node()));
      if (!source.shaping().isEmpty()) {
        problems.invalid(
            source.location(),
            "no step reads this source, so its filter or other shaping has no effect",
            index == 0
                ? "Read it as {df} in the first step; {nodes.<name>} is the node as it is."
                : "Name it and read it as {sources.<name>}; {nodes.<name>} is the node as it is.");
      } else if (index > 0 && !readAsNode) {
        problems.invalid(
            source.location(),
            "no step reads this source",
            "Give it a name and use it as {sources.<name>}, or remove it.");
      }
    }
  }
}
