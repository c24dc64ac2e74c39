package io.sluice.definition.step;

import io.sluice.definition.expand.LoadContext;
import io.sluice.definition.yaml.SqlLimits;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.expr.sql.DatabricksFunctions;
import io.sluice.expr.sql.IdentifierClauses;
import io.sluice.expr.sql.SqlMask;
import io.sluice.name.Names;
import io.sluice.pipeline.SqlStep;
import io.sluice.pipeline.Step;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a step's SQL into statements, and tells its caller of each input that they mention. */
public record SqlParser(LoadContext context, BiConsumer<Step.Input, Location> onInput) {
  // Braces mean nothing in Spark SQL, so whatever they enclose is meant for the runner.
  private static final Pattern PLACEHOLDER_OR_END = Pattern.compile("\\{[^{}]*}|;|\\z");
  private static final Pattern CREATED_FUNCTION =
      Pattern.compile("(?i)\\bFUNCTION\\s+(?:IF\\s+NOT\\s+EXISTS\\s+)?(\\w+)");

  public SqlStep parse(Yaml.Text written) {
    SqlLimits.check(written);
    Yaml.Text expression = written.withText(IdentifierClauses.folded(written.text()));
    IntFunction<Location> locations = expression.locations();
    String sql = expression.text();
    String mask = SqlMask.of(sql);
    List<String> statements = new ArrayList<>();
    Set<Step.Input> inputs = new LinkedHashSet<>();
    Map<String, Location> foreignCalls = new LinkedHashMap<>();
    StringBuilder statement = new StringBuilder();
    int statementStart = 0;
    int copied = 0;
    Matcher found = PLACEHOLDER_OR_END.matcher(mask);
    while (found.find()) {
      statement.append(sql, copied, found.start());
      copied = found.end();
      if (found.group().startsWith("{")) {
        Optional<Step.Input> input =
            input(sql.substring(found.start(), found.end()), locations.apply(found.start()));
        input.ifPresent(inputs::add);
        input.ifPresent(each -> statement.append(" " + Names.quoted(each.placeholder())));
        continue;
      }
      if (!mask.substring(statementStart, found.start()).isBlank()) {
        statements.add(statement.toString());
        int start = statementStart;
        DatabricksFunctions.foreignIn(sql.substring(start, found.start()))
            .forEach((name, at) -> foreignCalls.putIfAbsent(name, locations.apply(start + at)));
      }
      statement.setLength(0);
      statementStart = found.end();
    }
    if (statements.isEmpty()) {
      context.invalid(expression.location(), "the step has no statement", "Give it a SQL query.");
    }
    CREATED_FUNCTION
        .matcher(mask)
        .results()
        .forEach(created -> foreignCalls.remove(created.group(1).toLowerCase(Locale.ROOT)));
    return new SqlStep(expression.location(), statements, List.copyOf(inputs), foreignCalls);
  }

  private Optional<Step.Input> input(String placeholder, Location location) {
    Optional<Step.Input> input = StepArguments.inputNamed(placeholder);
    input.ifPresentOrElse(
        named -> onInput.accept(named, location),
        () ->
            context.invalid(
                location,
                "'%s' names no input".formatted(placeholder),
                "Write {df}, {sources.<name>} or {nodes.<name>}; a variable is ${vars.<name>}."));
    return input;
  }
}
