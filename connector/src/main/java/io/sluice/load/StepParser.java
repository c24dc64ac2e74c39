package io.sluice.load;

import io.sluice.spec.Location;
import io.sluice.spec.Names;
import io.sluice.spec.SqlStep;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a node's transformer. It tells its caller of each input that a step mentions. */
record StepParser(Problems problems, BiConsumer<SqlStep.Input, Location> onInput) {
  private static final Fields.Keys TRANSFORMER =
      new Fields.Keys("a transformer", List.of("nodes", "variables"), Map.of());
  private static final Fields.Keys STEP =
      new Fields.Keys(
          "a step",
          List.of("expr", "type", "variables", "func_args", "func_kwargs"),
          Map.of("func_name", "Write the step in SQL, as 'expr'."));

  // Braces mean nothing in Spark SQL, so whatever they enclose is meant for the runner.
  private static final Pattern PLACEHOLDER_OR_END = Pattern.compile("\\{[^{}]*}|;|\\z");
  private static final Pattern NAMED = Pattern.compile("(sources|nodes)\\.(.+)");

  /** The steps as they are written, before any is read. */
  List<Yaml> stepsOf(Yaml transformer) {
    return Fields.of(transformer, TRANSFORMER, problems)
        .flatMap(fields -> fields.required("nodes", "List its steps under 'nodes'."))
        .map(steps -> problems.items(steps, "a transformer's 'nodes'"))
        .orElse(List.of());
  }

  Optional<SqlStep> parse(Yaml step) {
    return Fields.of(step, STEP, problems)
        .filter(fields -> !fields.mentions("func_name"))
        .flatMap(
            fields -> {
              fields.choice("type", List.of("sql"));
              fields.forbid(List.of("func_args", "func_kwargs"), "does not apply to a SQL step");
              return fields.requiredText("expr", "Give it a SQL query.");
            })
        .map(this::split);
  }

  private SqlStep split(Yaml.Text expression) {
    String sql = expression.text();
    String mask = SqlMask.of(sql);
    List<String> statements = new ArrayList<>();
    Set<SqlStep.Input> inputs = new LinkedHashSet<>();
    StringBuilder statement = new StringBuilder();
    int statementStart = 0;
    int copied = 0;
    Matcher found = PLACEHOLDER_OR_END.matcher(mask);
    while (found.find()) {
      statement.append(sql, copied, found.start());
      copied = found.end();
      if (found.group().startsWith("{")) {
        Optional<SqlStep.Input> input =
            input(sql.substring(found.start(), found.end()), expression.locationAt(found.start()));
        input.ifPresent(inputs::add);
        input.ifPresent(each -> statement.append(" " + Names.quoted(each.placeholder())));
        continue;
      }
      if (!mask.substring(statementStart, found.start()).isBlank()) {
        statements.add(statement.toString());
      }
      statement.setLength(0);
      statementStart = found.end();
    }
    if (statements.isEmpty()) {
      problems.invalid(expression.location(), "the step has no statement", "Give it a SQL query.");
    }
    return new SqlStep(expression.location(), statements, List.copyOf(inputs));
  }

  private Optional<SqlStep.Input> input(String placeholder, Location location) {
    String inside = placeholder.substring(1, placeholder.length() - 1).strip();
    Matcher named = NAMED.matcher(inside);
    SqlStep.Input input;
    if (inside.equals("df")) {
      input = new SqlStep.Previous();
    } else if (named.matches()) {
      String name = named.group(2);
      input = named.group(1).equals("nodes") ? new SqlStep.Node(name) : new SqlStep.Source(name);
    } else {
      problems.invalid(
          location,
          "'%s' names no input".formatted(placeholder),
          "Write {df}, {sources.<name>} or {nodes.<name>}; a variable is ${vars.<name>}.");
      return Optional.empty();
    }
    onInput.accept(input, location);
    return Optional.of(input);
  }
}
