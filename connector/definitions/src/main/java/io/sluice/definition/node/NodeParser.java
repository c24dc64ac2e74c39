package io.sluice.definition.node;

import io.sluice.definition.expand.LoadContext;
import io.sluice.definition.keys.NodeKeys;
import io.sluice.definition.source.SourceParser;
import io.sluice.definition.source.WrittenTables;
import io.sluice.definition.step.StepParser;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.Notice;
import io.sluice.pipeline.SourceSpec;
import io.sluice.pipeline.Step;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Reads one node: its sinks at once, and the rest when all that the pipeline writes is known. */
final class NodeParser {
  static final Fields.Keys KEYS = Fields.Keys.of(NodeKeys.NODE);

  /**
   * A node that has been read.
   *
   * @param stepReads the nodes that its steps and queries name as {@code {nodes.x}}
   * @param after those of {@code depends_on}
   * @param hasAllSinks none of its sinks was refused
   */
  record Parsed(
      NodeSpec spec, List<NodeReads.Read> stepReads, List<Yaml.Text> after, boolean hasAllSinks) {}

  private final List<NodeReads.Read> stepReads = new ArrayList<>();
  private final List<SourceSpec> sources = new ArrayList<>();
  private final Set<String> sourceNames = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private final List<Step> steps = new ArrayList<>();
  private final Fields node;
  private final LoadContext context;
  private final Problems problems;
  private final String name;
  private final List<Yaml> declared;
  private final NodeSinksParser sinks;
  private final boolean hasAllSinks;
  private boolean hasAllSources = true;
  private boolean hasPrevious;

  NodeParser(Fields node, LoadContext context) {
    this.node = node;
    this.context = context;
    this.problems = context.problems();
    this.name =
        node.requiredText("name", "Give it one that no other node has.")
            .map(Yaml.Text::text)
            .orElseGet(() -> "(line %d)".formatted(node.location().line()));
    this.declared = declaredSources();
    int earlier = problems.count();
    this.sinks =
        new NodeSinksParser(node, name, declared.stream().anyMatch(SourceParser::streams), context);
    this.hasAllSinks =
        problems.count() == earlier
            && node.mentions("sinks") == node.get("sinks").isPresent()
            && (node.items("sinks").isEmpty()
                || !sinks.writes().isEmpty()
                || !sinks.views().isEmpty());
  }

  String name() {
    return name;
  }

  void addWritesTo(WrittenTables tables) {
    sinks.writes().forEach(write -> tables.add(name, write));
    sinks.views().forEach(view -> tables.add(name, view));
  }

  Parsed parse(WrittenTables written) {
    SourceParser sourceParser = new SourceParser(context, written, this::checkInput);
    for (Yaml source : declared) {
      Optional<SourceSpec> parsed = sourceParser.parse(source);
      hasAllSources &= parsed.isPresent();
      parsed.ifPresent(this::addSource);
    }
    hasPrevious = !declared.isEmpty() || !hasAllSources;

    int earlier = problems.count();
    StepParser stepParser = new StepParser(context, this::checkInputOfStep);
    List<Yaml> declaredSteps = node.get("transformer").map(stepParser::stepsOf).orElse(List.of());
    for (Yaml step : declaredSteps) {
      stepParser.parse(step).ifPresent(steps::add);
      hasPrevious = true;
    }
    boolean hasAllSteps =
        problems.count() == earlier
            && steps.size() == declaredSteps.size()
            && node.mentions("transformer") == node.get("transformer").isPresent();
    if (!hasPrevious && hasAllSteps && !node.mentions("unavailable")) {
      problems.invalid(
          node.location(), "node '%s' has no rows".formatted(name), "Give it a source or a step.");
    }
    if (hasAllSources && hasAllSteps && !node.mentions("unavailable")) {
      checkSourcesAreRead();
    }
    return new Parsed(
        new NodeSpec(
            name,
            node.location(),
            sources,
            steps,
            sinks.rules(),
            sinks.writes(),
            sinks.views(),
            labels(),
            handling()),
        stepReads,
        node.texts("depends_on"),
        hasAllSinks);
  }

  static Map<String, String> configuration(Fields owner, Problems problems) {
    Map<String, String> settings = new LinkedHashMap<>();
    for (Yaml.Entry setting : owner.entries("configuration")) {
      problems.scalar(setting).ifPresent(value -> settings.put(setting.key(), value.text()));
    }
    return settings;
  }

  private NodeSpec.Handling handling() {
    return new NodeSpec.Handling(
        configuration(node, problems),
        node.flag("on_request").orElse(false),
        node.text("unavailable").map(reason -> new Notice(reason.location(), reason.text())));
  }

  private NodeSpec.Labels labels() {
    if (!(node.get("primary_keys").orElse(null) instanceof Yaml.Text)) {
      node.texts("primary_keys"); // Only a merge uses them, but a mistake is one all the same.
    }
    return new NodeSpec.Labels(
        node.string("execution_task_name").orElse("node-" + name),
        node.strings("tags"),
        node.string("comment"),
        node.string("time_column"),
        () -> SinkKeys.optionValue(node.mapping()).orElse(""));
  }

  private List<Yaml> declaredSources() {
    Optional<Yaml> single = node.get("source");
    if (single.isPresent()) {
      node.forbid("sources", "cannot stand beside 'source'");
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
  }

  private void checkInputOfStep(Step.Input input, Location location) {
    if (!(input instanceof Step.Node other)
        || NodeSpec.firstFrom(sources, other.name()).isEmpty()) {
      checkInput(input, location);
    }
  }

  private void checkInput(Step.Input input, Location location) {
    if (input instanceof Step.Node other) {
      stepReads.add(
          new NodeReads.Read(
              new SourceSpec.NodeOutput(other.name(), Map.of(), false), location, false));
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
      if (source.origin() instanceof SourceSpec.NodeOutput output
          && readAsNode
          && NodeSpec.firstFrom(sources, output.node()).equals(Optional.of(source))) {
        continue;
      }
      if (!source.shaping().isEmpty() || source.isStream()) {
        problems.invalid(
            source.location(),
            "no step reads this source, so its as_stream, filter or other shaping has no effect",
            index == 0
                ? "Read it as {df} in the first step."
                : "Name it and read it as {sources.<name>}.");
      } else if (index > 0 && !readAsNode) {
        problems.invalid(
            source.location(),
            "no step reads this source",
            "Give it a name and use it as {sources.<name>}, or remove it.");
      }
    }
  }
}
