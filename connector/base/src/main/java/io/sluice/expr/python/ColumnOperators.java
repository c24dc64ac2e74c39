package io.sluice.expr.python;

import io.sluice.expr.python.ColumnSql.Api;
import java.util.List;
import java.util.regex.Pattern;

/** Python's operators on columns. */
public final class ColumnOperators {
  private static final Pattern NUMBER = Pattern.compile("\\d[\\d.]*D?");
  private static final Pattern POSITIVE_NUMBER = Pattern.compile("[0.]*[1-9][\\d.]*D?");

  private ColumnOperators() {}

  static void checkIsForColumns(String operator) {
    switch (operator) {
      case "and", "or", "not" ->
          throw new Python.Refusal(
              "columns take &, | and ~, with each comparison in parentheses, not 'and', 'or', 'not'"
                  + " or a < b < c");
      case "in", "not in", "is", "is not" ->
          throw new Python.Refusal(
              "'%s' does not work on columns; use is_in or isin, is_null or isNull", operator);
      default -> {}
    }
  }

  static ColumnSql unary(String operator, ColumnSql operand) {
    checkIsForColumns(operator);
    return operand.map(operator.equals("~") ? "(NOT {})" : "(" + operator + " {})");
  }

  public static ColumnSql binary(String operator, ColumnSql left, ColumnSql right) {
    Api api = left.api() == Api.PYTHON ? right.api() : left.api();
    if ("&|^".contains(operator)
        && (NUMBER.matcher(left.marked()).matches() || NUMBER.matcher(right.marked()).matches())) {
      throw new Python.Refusal(
          "'%s' binds more tightly than a comparison; put each comparison in parentheses",
          operator);
    }
    boolean joinsText =
        operator.equals("+") && api != Api.SPARK && (left.isText() || right.isText());
    String format =
        joinsText
            ? "concat(%s, %s)"
            : format(operator, api, POSITIVE_NUMBER.matcher(right.marked()).matches());
    ColumnSql result =
        ColumnSql.of(format.formatted(left.marked(), right.marked()), api, List.of(left, right));
    return joinsText ? result.asText() : result;
  }

  /** Outside PySpark a division by zero is no error, and a remainder has the divisor's sign. */
  private static String format(String operator, Api api, boolean byPositiveNumber) {
    return switch (operator) {
      case "==" -> "(%s = %s)";
      case "&" -> "(%s AND %s)";
      case "|" -> "(%s OR %s)";
      case "^" -> throw new Python.Refusal("'^' is not supported; a power is '**'");
      case "**" -> "power(%s, %s)";
      // A double cannot hold every BIGINT, and these decimals keep enough places to floor exactly.
      case "//" ->
          "CASE WHEN typeof(try_mod(%1$s, %2$s)) = 'bigint' THEN bigint(floor(try_divide(CAST(%1$s"
              + " AS DECIMAL(19)), CAST(%2$s AS DECIMAL(19))))) ELSE floor(try_divide(%1$s, %2$s))"
              + " END";
      case "/" ->
          api == Api.SPARK || byPositiveNumber
              ? "(%s / %s)"
              : "CASE WHEN %2$s = 0 THEN %1$s * double('inf') ELSE %1$s / %2$s END";
      case "%" -> {
        if (api == Api.SPARK) {
          yield "(%s %% %s)";
        }
        yield byPositiveNumber
            ? "pmod(%s, %s)"
            : "CASE WHEN %2$s > 0 THEN pmod(%1$s, %2$s) WHEN %2$s < 0 THEN - pmod(- %1$s, - %2$s)"
                + " END";
      }
      default -> "(%s " + operator + " %s)";
    };
  }
}
