package io.sluice.definition.step;

import io.sluice.expr.python.Arguments;
import io.sluice.expr.python.ColumnOperators;
import io.sluice.expr.python.ColumnSql;
import io.sluice.expr.python.ColumnTranslator;
import io.sluice.expr.python.Python;
import io.sluice.expr.python.PythonParser;
import io.sluice.expr.sql.SqlMask;
import io.sluice.pipeline.Operation;
import io.sluice.pipeline.Operation.Output;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Reads the arguments of the DataFrame methods that work on one frame. A method that only one API
 * has is taken under either; for the others, the step's API decides.
 */
record FrameMethods(Arguments given, StepArguments reader) {
  private static final Map<String, Function<FrameMethods, Operation>> METHODS = methods();

  static Set<String> names() {
    return METHODS.keySet();
  }

  Optional<Operation> read() {
    return Optional.ofNullable(METHODS.get(given.function())).map(method -> method.apply(this));
  }

  private static Map<String, Function<FrameMethods, Operation>> methods() {
    Map<String, Function<FrameMethods, Operation>> all = new TreeMap<>();
    BiConsumer<String, Function<FrameMethods, Operation>> add =
        (names, method) -> Stream.of(names.split(" ")).forEach(name -> all.put(name, method));
    add.accept("select", FrameMethods::select);
    add.accept("selectExpr", FrameMethods::selectSql);
    add.accept("with_columns", call -> withColumns(call.reader.allColumns(call.given)));
    add.accept(
        "withColumn",
        call ->
            withColumns(
                call.reader.named(
                    Map.of(call.given.requiredText("colName"), call.given.required("col")))));
    add.accept(
        "withColumns",
        call -> withColumns(call.reader.named(Arguments.entries(call.given.required("colsMap")))));
    add.accept("filter where", FrameMethods::filter);
    add.accept("drop", FrameMethods::drop);
    add.accept("rename", call -> new Operation.Rename(call.renames("mapping"), true));
    add.accept("withColumnsRenamed", call -> new Operation.Rename(call.renames("colsMap"), false));
    add.accept(
        "withColumnRenamed",
        call ->
            new Operation.Rename(
                Map.of(call.given.requiredText("existing"), call.given.requiredText("new")),
                false));
    add.accept(
        "toDF",
        call ->
            new Operation.RenameAll(
                call.given.several("cols").stream().map(Arguments::text).toList()));

    add.accept("head limit", FrameMethods::limit);
    add.accept("offset", call -> new Operation.Offset(Arguments.count(call.given.required("num"))));
    add.accept("distinct", call -> new Operation.Distinct(List.of(), false));
    add.accept(
        "drop_duplicates dropDuplicates", call -> new Operation.Distinct(call.keys(), false));
    add.accept("dropDuplicatesWithinWatermark", call -> new Operation.Distinct(call.keys(), true));

    add.accept("drop_nulls", call -> new Operation.DropNulls(subset(call.given)));
    add.accept("dropna na.drop", FrameMethods::dropMissing);
    add.accept("fillna na.fill", FrameMethods::fill);
    add.accept(
        "withWatermark",
        call ->
            new Operation.Watermark(
                call.given.requiredText("eventTime"), call.given.requiredText("delayThreshold")));
    add.accept("explode", FrameMethods::explode);
    add.accept("unpivot melt", FrameMethods::unpivot);
    add.accept("repartition", FrameMethods::repartition);
    add.accept(
        "coalesce",
        call -> new Operation.Coalesce(Arguments.positive(call.given.required("numPartitions"))));
    add.accept("sample", FrameMethods::sample);
    add.accept("alias", call -> new Operation.Alias(call.given.requiredText("alias")));
    OrderingMethods.addTo(
        (names, method) ->
            add.accept(names, call -> method.apply(new OrderingMethods(call.given, call.reader))));
    CombiningMethods.addTo(
        (names, method) ->
            add.accept(names, call -> method.apply(new CombiningMethods(call.given, call.reader))));
    return all;
  }

  /** Aggregates alone give one row; beside other columns they are repeated on each. */
  private Operation select() {
    List<ColumnSql> columns = reader.allColumns(given);
    boolean keepsRows = columns.stream().anyMatch(ColumnSql::readsRows);
    return new Operation.Select(
        StepArguments.outputs(columns, keepsRows ? ColumnSql::sqlForEachRow : ColumnSql::sql));
  }

  private Operation selectSql() {
    return new Operation.Select(
        StepArguments.outputs(reader.expressions(given.several("expr")), ColumnSql::sqlForEachRow));
  }

  private Operation limit() {
    int rows =
        given.function().equals("head")
            ? given.optionalCount("n", reader.isNative() ? 1 : 5)
            : Arguments.count(given.keyword("n").orElseGet(() -> given.required("num")));
    return new Operation.Limit(rows, List.of());
  }

  private static Operation withColumns(List<ColumnSql> columns) {
    if (columns.stream().anyMatch(column -> column.name().isEmpty())) {
      throw new Python.Refusal(
          "a new column has no name; give it an alias, or put it under func_kwargs");
    }
    return new Operation.WithColumns(StepArguments.outputs(columns, ColumnSql::sqlForEachRow));
  }

  /** All conditions must hold, and a named argument is the value that its column must have. */
  private Operation filter() {
    List<Python> written = new ArrayList<>(given.rest());
    if (reader.isNative() || given.function().equals("where")) {
      given.keyword("condition").ifPresent(written::add);
    }
    List<ColumnSql> conditions = new ArrayList<>(reader.expressions(written));
    if (!reader.isNative()) {
      given.restByName().forEach((name, value) -> conditions.add(equality(name, value)));
    }
    if (conditions.isEmpty()) {
      throw new Python.Refusal("%s needs a condition", given.function());
    }
    String sql =
        conditions.stream()
            .map(each -> ColumnSql.enclosing(each.sqlForEachRow(), each.api()).sql())
            .collect(Collectors.joining(" AND "));
    return new Operation.Filter(
        sql, Pattern.compile("(?i)\\bOVER\\s*\\(").matcher(SqlMask.of(sql)).find());
  }

  private ColumnSql equality(String column, Python value) {
    ColumnSql wanted =
        Arguments.scalar(value) instanceof String text && !ColumnTranslator.isPython(text)
            ? ColumnSql.string(text)
            : reader.columns(List.of(value)).get(0);
    return ColumnOperators.binary("==", ColumnSql.column(column, ColumnSql.Api.NARWHALS), wanted);
  }

  private Operation drop() {
    List<String> names =
        given.several(reader.isNative() ? "cols" : "columns").stream()
            .map(FrameMethods::name)
            .toList();
    return new Operation.Drop(names, !reader.isNative() && given.keywordFlag("strict", true));
  }

  private Operation dropMissing() {
    boolean needsOne = given.optionalChoice("how", "any", "all").equals("all");
    OptionalInt usual = needsOne ? OptionalInt.of(1) : OptionalInt.empty();
    OptionalInt fewest =
        given.optional("thresh").map(Arguments::count).map(OptionalInt::of).orElse(usual);
    return new Operation.DropMissing(subset(given), fewest);
  }

  private Operation fill() {
    Python value = given.required("value");
    if (!(value instanceof Python.Dictionary)) {
      return new Operation.Fill(Arguments.scalar(value), subset(given));
    }
    Map<String, Object> values = new LinkedHashMap<>();
    Arguments.entries(value).forEach((name, each) -> values.put(name, Arguments.scalar(each)));
    return new Operation.FillColumns(values);
  }

  private Operation explode() {
    List<Python> columns = given.several("columns");
    if (columns.size() > 1) {
      throw new Python.Refusal("explode takes one column; join several with F.arrays_zip first")
          .asGap();
    }
    return new Operation.Explode(name(columns.get(0)));
  }

  private Operation unpivot() {
    if (reader.isNative() || given.function().equals("melt")) {
      return new Operation.Unpivot(
          names(given.optional("ids")),
          names(given.optional("values")),
          given.requiredText("variableColumnName"),
          given.requiredText("valueColumnName"));
    }
    List<String> values = names(given.optional("on"));
    return new Operation.Unpivot(
        names(given.keyword("index")),
        values,
        given.keyword("variable_name").map(Arguments::text).orElse("variable"),
        given.keyword("value_name").map(Arguments::text).orElse("value"));
  }

  private Operation repartition() {
    List<Python> all = given.several("numPartitions");
    boolean startsWithCount = Arguments.scalar(all.get(0)) instanceof Number;
    List<Output> keys =
        reader.columns(all.subList(startsWithCount ? 1 : 0, all.size())).stream()
            .map(key -> new Output(key.sql(), Optional.empty()))
            .toList();
    return new Operation.Repartition(
        startsWithCount ? OptionalInt.of(Arguments.positive(all.get(0))) : OptionalInt.empty(),
        keys);
  }

  private Operation sample() {
    boolean replaces =
        given.keywordFlag(reader.isNative() ? "withReplacement" : "with_replacement", false);
    if (!(Arguments.scalar(given.required("fraction")) instanceof Number fraction)
        || fraction.doubleValue() < 0
        || (fraction.doubleValue() > 1 && !replaces)) {
      throw new Python.Refusal("sample takes a fraction from 0 to 1");
    }
    return new Operation.Sample(
        fraction.doubleValue(),
        replaces,
        given
            .optional("seed")
            .map(seed -> OptionalLong.of(Arguments.count(seed)))
            .orElse(OptionalLong.empty()));
  }

  private Map<String, String> renames(String parameter) {
    Map<String, String> names = new LinkedHashMap<>();
    Arguments.entries(given.required(parameter))
        .forEach((old, name) -> names.put(old, Arguments.text(name)));
    return names;
  }

  /** Also as one argument for each column. */
  private List<String> keys() {
    List<String> names = given.rest().stream().map(FrameMethods::name).toList();
    return names.isEmpty() ? subset(given) : names;
  }

  static List<String> subset(Arguments given) {
    Optional<Python> subset = given.optional("subset");
    if (subset.isPresent() && names(subset).isEmpty()) {
      throw new Python.Refusal("'subset' is empty; leave it out to mean every column");
    }
    return names(subset);
  }

  static List<String> names(Optional<Python> list) {
    return list.map(Arguments::items).orElse(List.of()).stream().map(FrameMethods::name).toList();
  }

  /** A column's name, also when written as col('name'). */
  static String name(Python value) {
    String text = Arguments.text(value);
    if (!ColumnTranslator.isPython(text)) {
      return text;
    }
    if (PythonParser.parse(text) instanceof Python.Call call
        && call.arguments().size() == 1
        && ColumnTranslator.path(call.function()).matches("((F|nw|pl)\\.)?col")) {
      return Arguments.text(call.arguments().get(0));
    }
    throw new Python.Refusal(
            "a column's name is expected, not an expression; compute it in an earlier step")
        .asGap();
  }
}
