package io.sluice.definition.step;

import io.sluice.definition.expand.LoadContext;
import io.sluice.definition.keys.NodeKeys;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.pipeline.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;

/** Reads a node's transformer. It tells its caller of each input that a step mentions. */
public record StepParser(LoadContext context, BiConsumer<Step.Input, Location> onInput) {
  private static final Fields.Keys TRANSFORMER = Fields.Keys.of(NodeKeys.TRANSFORMER);
  private static final Fields.Keys STEP = Fields.Keys.of(NodeKeys.STEP);

  /** The steps as they are written, but with a grouping and its aggregation as one list of two. */
  public List<Yaml> stepsOf(Yaml transformer) {
    Problems problems = context.problems();
    List<Yaml> written =
        Fields.of(transformer, TRANSFORMER, problems)
            .flatMap(fields -> fields.required("nodes", "List its steps under 'nodes'."))
            .map(steps -> problems.items(steps, "a transformer's 'nodes'"))
            .orElse(List.of());
    List<Yaml> steps = new ArrayList<>();
    for (Yaml step : written) {
      int last = steps.size() - 1;
      if (last >= 0
          && calls(steps.get(last), GroupingMethods.GROUPING)
          && calls(step, GroupingMethods.AGGREGATING)) {
        steps.set(last, new Yaml.Sequence(List.of(steps.get(last), step), step.location()));
      } else {
        steps.add(
            step instanceof Yaml.BuiltIn || problems.mapping(step, "a step").isPresent()
                ? step
                : new Yaml.Refused(step.location()));
      }
    }
    return steps;
  }

  /** Takes an item of {@link #stepsOf}. */
  public Optional<Step> parse(Yaml step) {
    if (step instanceof Yaml.BuiltIn builtIn) {
      builtIn.step().inputs().forEach(input -> onInput.accept(input, step.location()));
      return Optional.of(builtIn.step());
    }
    if (step instanceof Yaml.Sequence pair) {
      List<Fields> both = pair.items().stream().flatMap(each -> fields(each).stream()).toList();
      return new CallParser(both.get(0), context, onInput).parseWith(both.get(1));
    }
    return fields(step)
        .flatMap(
            keys ->
                keys.mentions("func_name")
                    ? new CallParser(keys, context, onInput).parse()
                    : sql(keys));
  }

  private Optional<Step> sql(Fields step) {
    step.choice("type", List.of("sql"));
    step.forbid(List.of("func_args", "func_kwargs"), "does not apply to a SQL step");
    return step.requiredText("expr", "Give it a SQL query, or a func_name.")
        .map(new SqlParser(context, onInput)::parse);
  }

  private Optional<Fields> fields(Yaml step) {
    return Fields.of(step, STEP, context.problems());
  }

  private static boolean calls(Yaml step, List<String> methods) {
    return methods.contains(step.wordAt("func_name"));
  }
}
