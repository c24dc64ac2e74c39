package io.sluice.definition.step;

import io.sluice.api.Transform;
import io.sluice.definition.Extensions;
import io.sluice.definition.expand.LoadContext;
import io.sluice.definition.python.LaktoryCalls;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.ErrorCode;
import io.sluice.error.Location;
import io.sluice.error.PipelineException;
import io.sluice.expr.python.Arguments;
import io.sluice.expr.python.ColumnSql.Api;
import io.sluice.expr.python.Python;
import io.sluice.pipeline.FunctionStep;
import io.sluice.pipeline.MethodStep;
import io.sluice.pipeline.Operation;
import io.sluice.pipeline.Step;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Reads a step that has a {@code func_name}. */
final class CallParser {
  /** For these a map with the one key "value" is about a column of that name. */
  private static final Set<String> TAKING_MAPS =
      Set.of("rename", "withColumnsRenamed", "withColumns");

  private final Fields step;
  private final Extensions extensions;
  private final Problems problems;
  private final StepArguments reader;
  private final Optional<LaktoryCalls> python;
  private final List<PythonSteps.Call> calls = new ArrayList<>();
  private final List<Gap> gaps = new ArrayList<>();
  private boolean hasAllArguments = true;
  private boolean suitsPython = true;

  /** A problem, unless Python runs the step. */
  private record Gap(Location location, ErrorCode code, String description, String remedy) {}

  CallParser(Fields step, LoadContext context, BiConsumer<Step.Input, Location> onInput) {
    this.step = step;
    this.extensions = context.extensions();
    this.problems = context.problems();
    this.python = context.python();
    boolean isNative =
        step.choice("dataframe_api", List.of("narwhals", "native")).equals(Optional.of("native"));
    this.reader = new StepArguments(isNative ? Api.SPARK : Api.NARWHALS, onInput, problems);
    reader.use(new Step.Previous(), step.location());
  }

  Optional<Step> parse() {
    return arguments(step)
        .flatMap(given -> checked(given.function(), () -> method(given).or(() -> function(given))));
  }

  /** A grouping step together with the one that aggregates its groups. */
  Optional<Step> parseWith(Fields aggregating) {
    Optional<Arguments> keys = arguments(step);
    Optional<Arguments> results = arguments(aggregating);
    if (keys.isEmpty() || results.isEmpty()) {
      return Optional.empty();
    }
    String name = keys.get().function() + "." + results.get().function();
    return checked(
        name,
        () ->
            Optional.of(
                methodStep(name, new GroupingMethods(reader).read(keys.get(), results.get()))));
  }

  private Optional<Step> checked(String name, Supplier<Optional<Step>> parse) {
    int earlier = problems.count();
    Optional<Step> parsed = Optional.empty();
    try {
      parsed = parse.get();
    } catch (Python.Refusal refusal) {
      suitsPython &= refusal.isGap() || !reader.untranslated().isEmpty();
      gaps.add(
          new Gap(
              step.location(),
              ErrorCode.DEFINITION_INVALID,
              "the arguments of '%s' do not fit: %s".formatted(name, refusal.reason()),
              "They are read as %s; dataframe_api chooses that."
                  .formatted(reader.isNative() ? "PySpark's (NATIVE)" : "Narwhals' (NARWHALS)")));
    } catch (PipelineException unusable) {
      problems.invalid(step.location(), unusable.problem(), unusable.remedy());
    }
    int position = 0;
    for (StepArguments.Untranslated expression : reader.untranslated()) {
      suitsPython &= PythonSteps.isPython(expression.text().text());
      gaps.add(
          position++,
          new Gap(
              expression.text().location(),
              ErrorCode.DEFINITION_INVALID,
              "the expression cannot be translated to SQL: " + expression.reason(),
              "Correct it, or write the step in SQL as 'expr'."));
    }
    if (!gaps.isEmpty()) {
      suitsPython &= problems.count() == earlier;
      parsed = inPython(name);
    }
    return problems.count() == earlier ? parsed : Optional.empty();
  }

  /** Reports the gaps, unless Python takes the whole step. */
  private Optional<Step> inPython(String name) {
    if (suitsPython && python.isPresent()) {
      try {
        return Optional.of(
            new PythonSteps(python.get(), reader).step(name, calls, step.location()));
      } catch (PipelineException failure) {
        Gap first = gaps.get(0);
        String remedy = LaktoryCalls.remedy(first.remedy(), failure);
        gaps.set(0, new Gap(first.location(), first.code(), first.description(), remedy));
      }
    }
    gaps.forEach(gap -> problems.add(gap.location(), gap.code(), gap.description(), gap.remedy()));
    return Optional.empty();
  }

  private Optional<Step> method(Arguments given) {
    return new FrameMethods(given, reader)
        .read()
        .or(() -> new GroupingMethods(reader).read(given))
        .map(operation -> methodStep(given.function(), given.finish(operation)));
  }

  private Step methodStep(String name, Operation operation) {
    return new MethodStep(step.location(), name, operation, reader.inputs());
  }

  private Optional<Step> function(Arguments given) {
    String name = given.function();
    Location location = step.get("func_name").orElseThrow().location();
    if (GroupingMethods.GROUPING.contains(name)) {
      problems.invalid(
          location,
          "'%s' gives groups, not rows".formatted(name),
          "Follow it with a step of %s.".formatted(String.join(", ", GroupingMethods.AGGREGATING)));
      return Optional.empty();
    }
    Optional<Transform> function = extensions.transform(name);
    if (function.isEmpty()) {
      String prefix = name.substring(0, name.indexOf('.') + 1);
      List<String> known =
          Stream.of(
                  FrameMethods.names(),
                  GroupingMethods.GROUPING,
                  GroupingMethods.WHOLE,
                  extensions.transformNames())
              .flatMap(Collection::stream)
              .filter(each -> prefix.isEmpty() ? !each.contains(".") : each.startsWith(prefix))
              .toList();
      gaps.add(
          new Gap(
              location,
              ErrorCode.UNSUPPORTED,
              "'%s' is neither a DataFrame method that Sluice has nor a Java function"
                  .formatted(name),
              Problems.didYouMean(name, known)
                  + "Write the step in SQL, or implement %s and pass its jar with --jars."
                      .formatted(Transform.class.getName())));
    }
    suitsPython = function.isEmpty();
    return function
        .map(found -> FunctionCall.of(found, given, reader))
        .map(call -> new FunctionStep(step.location(), name, call, reader.inputs()));
  }

  private Optional<Arguments> arguments(Fields call) {
    int earlier = problems.count();
    call.forbid(List.of("expr", "type"), "does not apply to a step with a func_name");
    Optional<String> name = call.string("func_name");
    boolean takesMap = name.filter(TAKING_MAPS::contains).isPresent();
    List<Yaml> written =
        call.get("func_args").orElse(null) instanceof Yaml.Text single
            ? List.of(single)
            : call.items("func_args");
    List<Yaml> items = written.stream().map(each -> unwrapped(each, takesMap)).toList();
    Map<String, Yaml> entries = new LinkedHashMap<>();
    call.entries("func_kwargs")
        .forEach(each -> entries.put(each.key(), unwrapped(each.value(), takesMap)));
    name.ifPresent(given -> calls.add(new PythonSteps.Call(given, items, entries)));
    List<Python> positional = items.stream().map(this::argument).toList();
    Map<String, Python> named = new LinkedHashMap<>();
    entries.forEach((key, value) -> named.put(key, argument(value)));
    for (String key : List.of("func_args", "func_kwargs")) {
      hasAllArguments &=
          call.mentions(key)
              == call.get(key).filter(value -> !(value instanceof Yaml.Refused)).isPresent();
    }
    return hasAllArguments && problems.count() == earlier
        ? name.map(given -> new Arguments(given, positional, named))
        : Optional.empty();
  }

  private static Yaml unwrapped(Yaml argument, boolean takesMap) {
    if (argument instanceof Yaml.Mapping map
        && map.entries().size() == 1
        && map.entries().get(0).key().equals("value")) {
      Yaml inner = map.entries().get(0).value();
      return takesMap && inner instanceof Yaml.Text ? argument : inner;
    }
    return argument;
  }

  private Python argument(Yaml value) {
    if (value instanceof Yaml.Text text) {
      return new Python.Written(text, problems.marks().reveal(text.text()));
    }
    if (value instanceof Yaml.Sequence list) {
      return new Python.Items(list.items().stream().map(this::argument).toList());
    }
    if (value instanceof Yaml.Mapping map) {
      return new Python.Dictionary(
          map.entries().stream().<Python>map(entry -> new Python.Text(entry.key())).toList(),
          map.entries().stream().map(entry -> argument(entry.value())).toList());
    }
    hasAllArguments &= !(value instanceof Yaml.Refused);
    return Python.NONE;
  }
}
