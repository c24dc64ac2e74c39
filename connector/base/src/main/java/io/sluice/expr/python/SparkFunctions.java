package io.sluice.expr.python;

import io.sluice.error.Suggestions;
import io.sluice.expr.python.ColumnSql.Api;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;

/**
 * PySpark's {@code F.*}. The signatures of the Scala functions that they mirror tell which exist,
 * and where a string is a value, not a column's name. Reading them runs nothing of Spark.
 */
record SparkFunctions(ColumnTranslator translator, Arguments arguments) {
  private static final Map<String, List<Method>> SIGNATURES =
      Arrays.stream(functions.class.getMethods())
          .filter(method -> method.getReturnType() == Column.class)
          .collect(Collectors.groupingBy(Method::getName));
  private static final Map<String, String> SCALA_NAMES = Map.of("create_map", "map");
  private static final Map<String, String> SQL_NAMES =
      Map.of(
          "negate",
          "negative",
          "extract",
          "date_part",
          "approxCountDistinct",
          "approx_count_distinct",
          "toDegrees",
          "degrees",
          "toRadians",
          "radians");

  /** Named arguments that mean the same position in every function that has them there. */
  private static final Map<Integer, List<String>> KEYWORDS =
      Map.of(
          0, List.of("col", "seed"),
          1,
              List.of(
                  "scale",
                  "format",
                  "ignorenulls",
                  "offset",
                  "asc",
                  "pattern",
                  "schema",
                  "options",
                  "numBits",
                  "days",
                  "windowDuration"),
          2, List.of("default", "limit", "replacement", "idx", "options", "slideDuration"));

  private static final Set<String> NOT_IN_SQL =
      Set.of(
          "broadcast",
          "bucket",
          "call_function",
          "call_udf",
          "callUDF",
          "days",
          "hours",
          "listagg_distinct",
          "monotonicallyIncreasingId",
          "months",
          "product",
          "string_agg_distinct",
          "typedLit",
          "typedlit",
          "unwrap_udt",
          "years");

  /** Where Python takes a string as a value, although Scala has only a Column. */
  private static final Map<String, Integer> VALUE_POSITIONS =
      Map.of("assert_true", 1, "from_csv", 1, "listagg", 1, "raise_error", 0, "string_agg", 1);

  ColumnSql translate(String name) {
    if (SparkMethods.ORDER.matcher(name).matches()) {
      return column("col").ordered(name);
    }
    return switch (name) {
      case "col", "column" -> ColumnSql.column(arguments.requiredText("col"), Api.SPARK);
      case "lit" -> call("%s", List.of(translator.value(arguments.required("col"))));
      case "expr", "sql_expr" -> ColumnSql.enclosing(arguments.requiredText("str"), Api.SPARK);
      case "countDistinct", "count_distinct" ->
          call("count(DISTINCT %s)", translator.columns(arguments.several("col"), Api.SPARK));
      case "sumDistinct", "sum_distinct" -> call("sum(DISTINCT %s)", List.of(column("col")));
      case "bitwise_not", "bitwiseNOT" -> call("(~ %s)", List.of(column("col")));
      case "trim", "ltrim", "rtrim" -> trim(name);
      case "timestamp_add", "timestamp_diff" -> {
        String unit =
            Arguments.choice(
                arguments.required("unit"),
                "year",
                "quarter",
                "month",
                "week",
                "day",
                "hour",
                "minute",
                "second",
                "millisecond",
                "microsecond");
        yield call(
            name.replace("_", "") + "(" + unit + ", %s)",
            translator.columns(arguments.rest(), Api.SPARK));
      }
      case "struct" -> struct();
      default -> ordinary(SCALA_NAMES.getOrDefault(name, name));
    };
  }

  private ColumnSql ordinary(String name) {
    List<Method> overloads = SIGNATURES.get(name);
    if (overloads == null || NOT_IN_SQL.contains(name)) {
      throw new Python.Refusal(
          "F.%s is not a Spark function that SQL can call%s",
          name,
          overloads == null
              ? "; the nearest is F."
                  + Suggestions.nearest(name, new TreeSet<>(SIGNATURES.keySet())).orElseThrow()
              : "");
    }
    // A list stands for its items only where a function takes any number of columns.
    List<Python> given =
        new ArrayList<>(
            overloads.stream().anyMatch(Method::isVarArgs)
                ? arguments.rest()
                : arguments.restAsGiven());
    for (int position = given.size();
        position == given.size() && KEYWORDS.containsKey(position);
        position++) {
      KEYWORDS.getOrDefault(position, List.of()).stream()
          .flatMap(key -> arguments.keyword(key).stream())
          .findFirst()
          .ifPresent(given::add);
    }
    List<ColumnSql> parts = new ArrayList<>();
    for (Python argument : given) {
      boolean isValue =
          VALUE_POSITIONS.getOrDefault(name, -1) == parts.size()
              || takesValue(overloads, parts.size());
      parts.add(isValue ? translator.value(argument) : translator.column(argument, Api.SPARK));
    }
    return call(SQL_NAMES.getOrDefault(name, name) + "(%s)", parts);
  }

  private static boolean takesValue(List<Method> overloads, int position) {
    for (Method overload : overloads) {
      Parameter[] parameters = overload.getParameters();
      if (position < parameters.length || overload.isVarArgs()) {
        Parameter parameter = parameters[Math.min(position, parameters.length - 1)];
        Class<?> type =
            parameter.isVarArgs() ? parameter.getType().getComponentType() : parameter.getType();
        if (type == Object.class
            || (type == String.class && !parameter.getName().matches(".*Names?\\d?"))) {
          return true;
        }
      }
    }
    return false;
  }

  /** SQL has the characters first. */
  private ColumnSql trim(String name) {
    ColumnSql text = column("col");
    return call(
        name + "(%s)",
        arguments
            .optional("trim")
            .map(characters -> List.of(translator.column(characters, Api.SPARK), text))
            .orElse(List.of(text)));
  }

  private ColumnSql struct() {
    List<ColumnSql> fields = translator.columns(arguments.rest(), Api.SPARK);
    return ColumnSql.of(
        fields.stream()
            .map(
                field ->
                    field.marked()
                        + field.name().map(name -> " AS " + ColumnSql.identifier(name)).orElse(""))
            .collect(Collectors.joining(", ", "struct(", ")")),
        Api.SPARK,
        fields);
  }

  private ColumnSql column(String parameter) {
    return translator.column(arguments.required(parameter), Api.SPARK);
  }

  private static ColumnSql call(String format, List<ColumnSql> parts) {
    return ColumnSql.call(format, Api.SPARK, parts);
  }
}
