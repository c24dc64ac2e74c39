package io.sluice.expr.python;

import io.sluice.expr.python.ColumnSql.Api;
import io.sluice.expr.sql.SortKey;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The methods of PySpark's Column. */
record SparkMethods(ColumnTranslator translator, ColumnSql owner, Arguments arguments) {
  static final Pattern ORDER = Pattern.compile("(asc|desc)(_nulls_(first|last))?");
  private static final MethodTable TABLE =
      new MethodTable(
          """
          isNull() -> ({} IS NULL)
          isNotNull() -> ({} IS NOT NULL)
          isNaN() -> isnan({})
          between(lowerBound, upperBound) -> ({} >= {lowerBound} AND {} <= {upperBound})
          eqNullSafe(other) -> ({} <=> {other})
          contains(other) -> contains({}, {other})
          startswith(other) -> startswith({}, {other})
          endswith(other) -> endswith({}, {other})
          like(other) -> ({} LIKE {other})
          ilike(other) -> ({} ILIKE {other})
          rlike(other) -> ({} RLIKE {other})
          substr(startPos, length) -> substring({}, {startPos}, {length})
          getItem(key) -> {}[{key}]
          bitwiseAND(other) -> ({} & {other})
          bitwiseOR(other) -> ({} | {other})
          bitwiseXOR(other) -> ({} ^ {other})
          """);

  static List<String> names() {
    return Stream.concat(
            TABLE.names().stream(),
            Stream.of("alias", "cast", "getField", "isin", "over", "asc", "desc", "otherwise"))
        .toList();
  }

  Optional<ColumnSql> translate(String name) {
    if (ORDER.matcher(name).matches()) {
      return Optional.of(owner.ordered(name));
    }
    return switch (name) {
      case "getField" -> Optional.of(owner.field(arguments.requiredText("name")));
      case "isin" ->
          Optional.of(
              isIn(owner, arguments.rest().stream().map(translator::value).toList(), "FALSE"));
      case "over" ->
          Optional.of(with(" OVER (%s)".formatted(window(arguments.required("window")))));
      default -> TABLE.translate(name, owner, arguments, translator);
    };
  }

  /** SQL has no empty list, so the template says what that gives. */
  static ColumnSql isIn(ColumnSql owner, List<ColumnSql> values, String ifEmpty) {
    return values.isEmpty()
        ? owner.map(ifEmpty)
        : ColumnSql.of(
            "(%s IN (%s))".formatted(owner.marked(), ColumnSql.joined(values, ", ")),
            owner.api(),
            Stream.concat(Stream.of(owner), values.stream()).toList());
  }

  private ColumnSql with(String suffix) {
    return ColumnSql.of(owner.marked() + suffix, owner.api(), List.of(owner));
  }

  private String window(Python window) {
    Map<Integer, String> clauses = new TreeMap<>();
    Python rest = window;
    while (rest instanceof Python.Call call && call.function() instanceof Python.Attribute method) {
      Arguments given = new Arguments(method.name(), call);
      // The chain is read backwards, and a later call replaces an earlier one.
      switch (method.name()) {
        case "partitionBy" ->
            clauses.putIfAbsent(0, clause("PARTITION BY ", keys(given), ColumnSql::sql));
        case "orderBy" ->
            clauses.putIfAbsent(1, clause("ORDER BY ", keys(given), SparkMethods::sortKey));
        case "rowsBetween", "rangeBetween" ->
            clauses.putIfAbsent(
                2,
                "%s BETWEEN %s AND %s"
                    .formatted(
                        method.name().startsWith("rows") ? "ROWS" : "RANGE",
                        bound(given.required("start")),
                        bound(given.required("end"))));
        default -> throw new Python.Refusal("a Window has no method '%s'", method.name());
      }
      rest = given.finish(method.owner());
    }
    if (!ColumnTranslator.path(rest).matches("W|Window")) {
      throw new Python.Refusal("over takes a window such as Window.partitionBy('a').orderBy('b')");
    }
    return String.join(" ", clauses.values()).strip();
  }

  private List<ColumnSql> keys(Arguments given) {
    return translator.columns(given.rest(), Api.SPARK);
  }

  static String clause(String keywords, List<ColumnSql> keys, Function<ColumnSql, String> sql) {
    return keys.isEmpty()
        ? ""
        : keys.stream().map(sql).collect(Collectors.joining(", ", keywords, ""));
  }

  private static String sortKey(ColumnSql key) {
    if (key.order().isEmpty()) {
      return key.sql();
    }
    SortKey order = key.order().get();
    return "%s %s NULLS %s"
        .formatted(
            order.sql(),
            order.isDescending() ? "DESC" : "ASC",
            order.nullsLast() ? "LAST" : "FIRST");
  }

  private static String bound(Python bound) {
    if (bound instanceof Python.Unary negative && negative.operator().equals("-")) {
      return Arguments.count(negative.operand()) + " PRECEDING";
    }
    return switch (ColumnTranslator.path(bound).replaceFirst("^W(indow)?\\.", "")) {
      case "unboundedPreceding" -> "UNBOUNDED PRECEDING";
      case "unboundedFollowing" -> "UNBOUNDED FOLLOWING";
      case "currentRow" -> "CURRENT ROW";
      default ->
          Arguments.count(bound) == 0 ? "CURRENT ROW" : Arguments.count(bound) + " FOLLOWING";
    };
  }
}
