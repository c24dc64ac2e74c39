package io.sluice.expr.python;

import io.sluice.error.Suggestions;
import io.sluice.expr.python.ColumnSql.Api;
import io.sluice.expr.sql.SqlMask;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Translates the column expressions of PySpark, Narwhals and Polars to Spark SQL. */
public final class ColumnTranslator {
  private static final Pattern PYTHON_CALL =
      Pattern.compile("(?<![\\w.])(col|lit|sql_expr|(F|nw|pl)(\\.\\w++){1,2})\\(");
  private static final Set<String> SHARED_FUNCTIONS =
      Set.of("col", "lit", "sql_expr", "expr", "when", "coalesce");

  private final Api bare;
  // nw.col('a', 'b') stands for two expressions, so it is translated twice.
  private int output;
  private int outputs = 1;

  /** Takes the API of a function that has no module before it. */
  public ColumnTranslator(Api bare) {
    this.bare = bare;
  }

  /** Whether a text that could be either is Python, not SQL. */
  public static boolean isPython(String text) {
    return PYTHON_CALL.matcher(SqlMask.of(text)).find();
  }

  /** All that a whole argument stands for. A string names a column. */
  public List<ColumnSql> translate(String source) {
    Python expression = PythonParser.parse(source);
    if (expression instanceof Python.Call call
        && call.arguments().size() == 1
        && call.named().isEmpty()
        && path(call.function()).matches("(F\\.)?expr|((nw|pl)\\.)?(laktory\\.)?sql_expr")) {
      return List.of(ColumnSql.verbatim(Arguments.text(call.arguments().get(0)), Api.SPARK));
    }
    return columns(Arguments.items(expression), bare);
  }

  /** Each in turn, with those that stand for several spread out. */
  List<ColumnSql> columns(List<Python> expressions, Api api) {
    List<ColumnSql> all = new ArrayList<>();
    for (Python expression : expressions) {
      ColumnTranslator each = new ColumnTranslator(bare);
      for (; each.output < each.outputs; each.output++) {
        all.add(each.column(expression, api));
      }
    }
    return all;
  }

  /** Where a string names a column. */
  ColumnSql column(Python expression, Api api) {
    return expression instanceof Python.Text name
        ? ColumnSql.column(name.value(), api)
        : value(expression);
  }

  /** The one of these that this pass translates. */
  String oneOf(List<String> names) {
    if (names.size() > 1 && outputs > 1 && names.size() != outputs) {
      throw new Python.Refusal("it combines %d columns with %d", outputs, names.size());
    }
    outputs = Math.max(outputs, names.size());
    return names.get(names.size() == 1 ? 0 : output);
  }

  /** Where a string is a value. */
  ColumnSql value(Python expression) {
    if (expression instanceof Python.Text text) {
      return ColumnSql.string(text.value());
    } else if (expression instanceof Python.Numeral number) {
      // Without the D, Spark would read Python's float as a decimal.
      return ColumnSql.constant(number.digits() + (number.digits().matches("\\d+") ? "" : "D"));
    } else if (expression instanceof Python.Name name) {
      return constant(name.name());
    } else if (expression instanceof Python.Items list) {
      return function("array", list.items());
    } else if (expression instanceof Python.Dictionary map) {
      return function(
          "map",
          IntStream.range(0, map.keys().size())
              .boxed()
              .flatMap(index -> Stream.of(map.keys().get(index), map.values().get(index)))
              .toList());
    } else if (expression instanceof Python.Unary unary) {
      return ColumnOperators.unary(unary.operator(), value(unary.operand()));
    } else if (expression instanceof Python.Binary binary) {
      ColumnOperators.checkIsForColumns(binary.operator());
      return ColumnOperators.binary(binary.operator(), value(binary.left()), value(binary.right()));
    } else if (expression instanceof Python.Index index) {
      ColumnSql owner = receiver(index.owner());
      ColumnSql key = value(index.index());
      return ColumnSql.of(
          "%s[%s]".formatted(owner.marked(), key.marked()), owner.api(), List.of(owner, key));
    } else if (expression instanceof Python.Attribute field && path(field).isEmpty()) {
      return structField(field);
    } else if (expression instanceof Python.Call call) {
      return call(call);
    }
    throw new Python.Refusal(
        "%s is not a column expression",
        expression instanceof Python.Conditional
            ? "'x if c else y' (write when and otherwise)"
            : path(expression).isEmpty() ? "a slice" : "'" + path(expression) + "'");
  }

  /** A name with dots, such as nw.dtypes.String; empty for anything else. */
  public static String path(Python expression) {
    if (expression instanceof Python.Attribute attribute) {
      String owner = path(attribute.owner());
      return owner.isEmpty() ? "" : owner + "." + attribute.name();
    }
    return expression instanceof Python.Name name ? name.name() : "";
  }

  private Api apiOf(String function) {
    if (function.startsWith("F.")) {
      return Api.SPARK;
    }
    return function.contains(".") ? Api.NARWHALS : bare;
  }

  private ColumnSql call(Python.Call call) {
    String path = path(call.function());

    if (!path.isEmpty() && !path.matches("(F|nw|pl)\\..*") && !SHARED_FUNCTIONS.contains(path)) {
      throw new Python.Refusal("'%s' is not a function of F, nw or pl", path);
    }
    if (Set.of("when", "then", "otherwise").contains(lastName(call))) {
      return caseChain(call);
    }
    if (!path.isEmpty()) {
      Arguments arguments = new Arguments(path, call);
      String name = path.replaceFirst("^(F|nw|pl)\\.", "");
      return arguments.finish(
          apiOf(path) == Api.SPARK
              ? new SparkFunctions(this, arguments).translate(name)
              : new NarwhalsFunctions(this, arguments).translate(name));
    }
    if (!(call.function() instanceof Python.Attribute method)) {
      throw new Python.Refusal("only a function or a method can be called");
    }
    Python owner = method.owner();
    String name = method.name();
    if (owner instanceof Python.Attribute space
        && NarwhalsMethods.NAMESPACES.contains(space.name())) {
      owner = space.owner();
      name = space.name() + "." + name;
    }
    return method(receiver(owner), name, new Arguments(name, call));
  }

  /** PySpark's {@code when(c, v)} and Narwhals' {@code when(c).then(v)}, with their otherwise. */
  private ColumnSql caseChain(Python.Call last) {
    List<Python.Call> calls = new ArrayList<>(List.of(last));
    while (calls.get(0).function() instanceof Python.Attribute method
        && method.owner() instanceof Python.Call earlier) {
      calls.add(0, earlier);
    }
    String shape =
        calls.stream().map(ColumnTranslator::lastName).collect(Collectors.joining(" ", "", " "));
    Api api =
        path(calls.get(0).function()).matches("(nw|pl)\\..*") || shape.contains("then")
            ? Api.NARWHALS
            : Api.SPARK;
    if (!shape.matches((api == Api.SPARK ? "(when )+" : "(when then )+") + "(otherwise )?")) {
      throw new Python.Refusal(
          "write F.when(c, v).otherwise(v), or nw.when(c).then(v).otherwise(v)");
    }
    StringBuilder sql = new StringBuilder("CASE");
    List<ColumnSql> values = new ArrayList<>();
    List<ColumnSql> conditions = new ArrayList<>();
    for (Python.Call call : calls) {
      String name = lastName(call);
      Arguments arguments = new Arguments(name, call);
      if (name.equals("when")) {
        List<ColumnSql> all =
            (api == Api.SPARK
                    ? List.of(arguments.required("condition"))
                    : arguments.several("predicates"))
                .stream().map(each -> column(each, api)).toList();
        conditions.addAll(all);
        sql.append(" WHEN ").append(ColumnSql.joined(all, " AND "));
      }
      if (!name.equals("when") || api == Api.SPARK) {
        Python given = arguments.required("value");
        ColumnSql value = api == Api.SPARK ? value(given) : column(given, api);
        values.add(value);
        sql.append(name.equals("otherwise") ? " ELSE " : " THEN ").append(value.marked());
      }
      arguments.finish(sql);
    }
    ColumnSql result =
        ColumnSql.of(
            sql + " END", api, Stream.concat(values.stream(), conditions.stream()).toList());
    return values.get(0).isText() ? result.asText() : result;
  }

  private static String lastName(Python.Call call) {
    return call.function() instanceof Python.Attribute method
        ? method.name()
        : path(call.function());
  }

  private ColumnSql method(ColumnSql owner, String name, Arguments arguments) {
    if (name.equals("alias")) {
      return arguments.finish(owner.named(arguments.requiredText("name")));
    }
    if (name.equals("cast") || name.equals("try_cast") || name.equals("astype")) {
      Python type = arguments.required(owner.api() == Api.SPARK ? "dataType" : "dtype");
      boolean isStrict = !name.equals("try_cast") && arguments.keywordFlag("strict", true);
      return arguments.finish(PythonTypes.cast(owner, type, isStrict ? "CAST" : "TRY_CAST"));
    }
    SparkMethods spark = new SparkMethods(this, owner, arguments);
    NarwhalsMethods narwhals = new NarwhalsMethods(this, owner, arguments);
    // Only 'over' is in both, and a rule does not say which API its bare col() is from.
    Optional<ColumnSql> result =
        owner.api() == Api.SPARK
            ? spark.translate(name).or(() -> narwhals.translate(name))
            : narwhals.translate(name).or(() -> spark.translate(name));
    if (result.isEmpty()) {
      List<String> known =
          owner.api() == Api.SPARK ? SparkMethods.names() : NarwhalsMethods.names();
      throw new Python.Refusal(
          "the column method '%s' is not supported; the nearest is '%s'",
          name, Suggestions.nearest(name, known).orElseThrow());
    }
    return arguments.finish(result.get());
  }

  private ColumnSql receiver(Python expression) {
    ColumnSql owner = value(expression);
    if (owner.api() == Api.PYTHON) {
      throw new Python.Refusal("a plain value has no column methods; wrap it in lit()");
    }
    if (owner.marked().endsWith("*")) {
      throw new Python.Refusal("a method cannot be applied to all columns at once; name them");
    }
    return owner;
  }

  private ColumnSql structField(Python.Attribute field) {
    ColumnSql owner = receiver(field.owner());
    if (owner.api() != Api.SPARK || SparkMethods.names().contains(field.name())) {
      throw new Python.Refusal(
          "'%s' lacks its parentheses, or is a Python extension", field.name());
    }
    return owner.field(field.name());
  }

  private ColumnSql function(String name, List<Python> arguments) {
    return ColumnSql.call(name + "(%s)", Api.PYTHON, arguments.stream().map(this::value).toList());
  }

  private static ColumnSql constant(String name) {
    return switch (name) {
      case "True", "False" -> ColumnSql.constant(name.toUpperCase(Locale.ROOT));
      case "None" -> ColumnSql.constant("NULL");
      default -> throw new Python.Refusal("'%s' is unknown; a column is col('%s')", name, name);
    };
  }
}
