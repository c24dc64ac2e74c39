package io.sluice.expr.python;

import io.sluice.expr.python.ColumnSql.Api;
import io.sluice.name.Names;
import java.util.List;
import java.util.Optional;

/** The functions of the modules {@code nw} and {@code pl}. */
record NarwhalsFunctions(ColumnTranslator translator, Arguments arguments) {
  ColumnSql translate(String name) {
    return switch (name) {
      case "col" -> column();
      case "all" -> ColumnSql.column("*", Api.NARWHALS);
      case "lit" -> literal();
      case "sql_expr", "laktory.sql_expr", "expr" ->
          ColumnSql.enclosing(arguments.requiredText("sql"), Api.NARWHALS);
      case "len" -> constant("count(1)" + ColumnSql.WINDOW).named("len");
      case "laktory.current_timestamp" ->
          constant("current_timestamp()").named("current_timestamp");
      case "min", "max", "sum", "mean", "median", "count", "n_unique" ->
          new NarwhalsMethods(translator, column(), arguments).translate(name).orElseThrow();
      case "coalesce" -> across("coalesce(%s)", "{}", ", ");
      // The NULL, which both skip, lets them take a single column.
      case "min_horizontal" -> across("least(%s, NULL)", "{}", ", ");
      case "max_horizontal" -> across("greatest(%s, NULL)", "{}", ", ");
      case "sum_horizontal" -> across("(%s)", "coalesce({}, 0)", " + ");
      case "all_horizontal" ->
          across("(%s)", ignoresNulls() ? "coalesce({}, TRUE)" : "{}", " AND ");
      case "any_horizontal" ->
          across("(%s)", ignoresNulls() ? "coalesce({}, FALSE)" : "{}", " OR ");
      case "concat_str" -> concatenation();
      default -> throw new Python.Refusal("the function %s is not supported", arguments.function());
    };
  }

  private ColumnSql column() {
    String name =
        translator.oneOf(arguments.several("names").stream().map(Arguments::text).toList());
    boolean isWholeName = arguments.function().startsWith("pl.") && !name.equals("*");
    return ColumnSql.column(isWholeName ? Names.quoted(name) : name, Api.NARWHALS);
  }

  private ColumnSql literal() {
    ColumnSql value = translator.value(arguments.required("value"));
    Optional<String> type = arguments.optional("dtype").map(PythonTypes::sql);
    ColumnSql literal =
        ColumnSql.of(
            type.map(to -> "CAST(%s AS %s)".formatted(value.marked(), to)).orElse(value.marked()),
            Api.NARWHALS,
            List.of(value));
    return type.map("STRING"::equals).orElse(value.isText()) ? literal.asText() : literal;
  }

  private ColumnSql concatenation() {
    String separator =
        ColumnSql.string(arguments.keyword("separator").map(Arguments::text).orElse("")).marked();
    return (ignoresNulls()
            ? across(
                "concat_ws(" + separator.replace("%", "%%") + ", %s)", "CAST({} AS STRING)", ", ")
            : across("concat(%s)", "CAST({} AS STRING)", ", " + separator + ", "))
        .asText();
  }

  private boolean ignoresNulls() {
    return arguments.keywordFlag("ignore_nulls", false);
  }

  private ColumnSql across(String format, String each, String separator) {
    List<ColumnSql> parts = translator.columns(arguments.several("exprs"), Api.NARWHALS);
    if (parts.stream().anyMatch(part -> part.marked().endsWith("*"))) {
      throw new Python.Refusal(
          "%s cannot take all columns at once; name them", arguments.function());
    }
    return ColumnSql.of(
        format.formatted(
            ColumnSql.joined(parts.stream().map(part -> part.map(each)).toList(), separator)),
        Api.NARWHALS,
        parts);
  }

  private static ColumnSql constant(String sql) {
    return ColumnSql.of(sql, Api.NARWHALS, List.of());
  }
}
