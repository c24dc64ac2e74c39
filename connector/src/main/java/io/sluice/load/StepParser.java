package io.sluice.load;

import io.sluice.spec.Location;
import io.sluice.spec.Step;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;

/** Reads a node's transformer. It tells its caller of each input that a step mentions. */
record StepParser(LoadContext context, BiConsumer<Step.Input, Location> onInput) {
  private static final Fields.Keys TRANSFORMER =
      new Fields.Keys("a transformer", List.of("nodes", "variables"), Map.of());
  private static final Fields.Keys STEP =
      new Fields.Keys(
          "a step",
          List.of("expr", "type", "variables", "func_args", "func_kwargs"),
          Map.of("func_name", "Write the step in SQL, as 'expr'."));

  /** The steps as they are written, before any is read. */
  List<Yaml> stepsOf(Yaml transformer) {
    return Fields.of(transformer, TRANSFORMER, context.problems())
        .flatMap(fields -> fields.required("nodes", "List its steps under 'nodes'."))
        .map(steps -> context.problems().items(steps, "a transformer's 'nodes'"))
        .orElse(List.of());
  }

  Optional<Step> parse(Yaml step) {
    return Fields.of(step, STEP, context.problems())
        .filter(fields -> !fields.mentions("func_name"))
        .flatMap(
            fields -> {
              fields.choice("type", List.of("sql"));
              fields.forbid(List.of("func_args", "func_kwargs"), "does not apply to a SQL step");
              return fields.requiredText("expr", "Give it a SQL query.");
            })
        .map(new SqlParser(context, onInput)::parse);
  }
}
