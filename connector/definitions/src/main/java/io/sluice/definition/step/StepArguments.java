package io.sluice.definition.step;

import io.sluice.definition.secret.SecretUses;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.SecretMarks;
import io.sluice.definition.yaml.SqlLimits;
import io.sluice.definition.yaml.SqlMistake;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.expr.python.Arguments;
import io.sluice.expr.python.ColumnSql;
import io.sluice.expr.python.ColumnSql.Api;
import io.sluice.expr.python.ColumnTranslator;
import io.sluice.expr.python.Python;
import io.sluice.pipeline.Operation.Output;
import io.sluice.pipeline.Step;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the columns and frames among a step's arguments, and reports each mistake on its line. */
final class StepArguments {
  private static final Pattern FRAME =
      Pattern.compile("\\{\\s*(?:df|(sources|nodes)\\.([^{}]+?))\\s*}");

  private final Set<Step.Input> inputs = new LinkedHashSet<>();
  private final Api api;
  private final BiConsumer<Step.Input, Location> onInput;
  private final Problems problems;
  private final List<Untranslated> untranslated = new ArrayList<>();
  private final Set<Yaml.Text> asPython = new HashSet<>();
  private final Set<Yaml.Text> asSql = new HashSet<>();
  private int refused;

  /** An expression that the translator has refused. */
  record Untranslated(Yaml.Text text, String reason) {}

  StepArguments(Api api, BiConsumer<Step.Input, Location> onInput, Problems problems) {
    this.api = api;
    this.onInput = onInput;
    this.problems = problems;
  }

  boolean isNative() {
    return api == Api.SPARK;
  }

  /** They are not reported yet, since Python may take them. */
  List<Untranslated> untranslated() {
    return untranslated;
  }

  boolean wasReadAsPython(Yaml.Text text) {
    return asPython.contains(text);
  }

  boolean wasReadAsSql(Yaml.Text text) {
    return asSql.contains(text);
  }

  /** The frames that were read so far. */
  List<Step.Input> inputs() {
    return List.copyOf(inputs);
  }

  Step.Input use(Step.Input input, Location location) {
    inputs.add(input);
    onInput.accept(input, location);
    return input;
  }

  Optional<Step.Input> frameIn(Python value) {
    return value instanceof Python.Written written
        ? inputNamed(written.scalar().text()).map(input -> use(input, written.scalar().location()))
        : Optional.empty();
  }

  static Optional<Step.Input> inputNamed(String placeholder) {
    Matcher frame = FRAME.matcher(placeholder.strip());
    if (!frame.matches()) {
      return Optional.empty();
    }
    return Optional.of(
        frame.group(1) == null
            ? new Step.Previous()
            : Step.Input.named(frame.group(1), frame.group(2)));
  }

  Step.Input frame(Python value) {
    return frameIn(value)
        .orElseThrow(
            () ->
                new Python.Refusal(
                    "a frame is expected: write {sources.<name>} or {nodes.<name>}"));
  }

  /** Each is Python if it has a parenthesis, and otherwise a column's name, a number or a flag. */
  List<ColumnSql> columns(List<Python> values) {
    return values.stream().flatMap(value -> read(value, this::column).stream()).toList();
  }

  /** Each is SQL unless it is plainly Python, or says which it is as {@code {expr, type}}. */
  List<ColumnSql> expressions(List<Python> values) {
    return values.stream().flatMap(value -> expression(value).stream()).toList();
  }

  /** The arguments without names, then those whose names are their aliases. */
  List<ColumnSql> allColumns(Arguments arguments) {
    List<ColumnSql> all = new ArrayList<>(columns(arguments.rest()));
    all.addAll(named(arguments.restByName()));
    if (all.isEmpty()) {
      throw new Python.Refusal("%s needs at least one column", arguments.function());
    }
    return all;
  }

  List<ColumnSql> named(Map<String, Python> values) {
    List<ColumnSql> all = new ArrayList<>();
    values.forEach(
        (name, value) -> columns(List.of(value)).forEach(column -> all.add(column.named(name))));
    return all;
  }

  /** Two of one name would hide each other, or fail only when the rows are written. */
  static List<Output> outputs(List<ColumnSql> columns, Function<ColumnSql, String> sql) {
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (ColumnSql column : columns) {
      if (column.name().isPresent() && !names.add(column.name().get())) {
        throw new Python.Refusal(
            "two columns are named '%s'; give one an alias", column.name().get());
      }
    }
    return columns.stream().map(column -> new Output(sql.apply(column), column.name())).toList();
  }

  private List<ColumnSql> expression(Python value) {
    Python expression = value;
    Optional<String> type = Optional.empty();
    if (value instanceof Python.Dictionary) {
      Arguments keys = new Arguments("an expression", List.of(), Arguments.entries(value));
      expression = keys.required("expr");
      type = keys.finish(keys.optional("type").map(given -> Arguments.choice(given, "sql", "df")));
    }
    Optional<Boolean> isPython = type.map("df"::equals);
    return read(
        expression,
        text ->
            isPython.orElseGet(() -> ColumnTranslator.isPython(text.text()))
                ? translated(text)
                : verbatim(text));
  }

  private List<ColumnSql> translated(Yaml.Text text) {
    asPython.add(text);
    return new ColumnTranslator(api).translate(text.text());
  }

  private List<ColumnSql> verbatim(Yaml.Text text) {
    asSql.add(text);
    return List.of(ColumnSql.verbatim(text.text(), Api.SPARK));
  }

  private List<ColumnSql> column(Yaml.Text text) {
    if (text.number().isPresent()) {
      return new ColumnTranslator(api).translate(text.text());
    }
    if (text.flag().isPresent()) {
      return List.of(ColumnSql.constant(text.text()));
    }
    return text.text().contains("(") && !text.text().startsWith("`")
        ? translated(text)
        : List.of(ColumnSql.column(Arguments.text(new Python.Written(text)), api));
  }

  private List<ColumnSql> read(Python value, Function<Yaml.Text, List<ColumnSql>> reader) {
    if (value.equals(Python.NONE)) {
      return List.of(ColumnSql.constant("NULL"));
    }
    if (!(value instanceof Python.Written written)) {
      throw new Python.Refusal("a column or an expression is expected, not a list or a map")
          .asGap();
    }
    Yaml.Text text = (Yaml.Text) written.scalar();
    SqlLimits.checkComments(text);
    try {
      List<ColumnSql> columns = reader.apply(text);
      columns.forEach(
          column -> problems.budget().spendLittle(column.marked().length(), text.location()));
      return text.isSecret()
          ? columns.stream().map(column -> revealed(column, text.location())).toList()
          : columns;
    } catch (SqlMistake mistake) {
      mistake.reportTo(problems);
    } catch (Python.Refusal refusal) {
      untranslated.add(new Untranslated(text, refusal.reason()));
    }
    // A stand-in, so that the other arguments are checked too.
    return List.of(ColumnSql.constant("NULL").named("(refused %d)".formatted(++refused)));
  }

  private ColumnSql revealed(ColumnSql column, Location location) {
    SecretMarks marks = problems.marks();
    if (column.name().filter(marks::occurIn).isPresent()) {
      SecretUses.refuse(location, "a column's name", problems);
    }
    return column.withSql(
        sql -> marks.reveal(new Yaml.Text(sql, location), SecretMarks.Language.SPARK_SQL));
  }
}
