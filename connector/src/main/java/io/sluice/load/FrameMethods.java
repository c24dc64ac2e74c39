package io.sluice.load;

import io.sluice.spec.Operation;
import io.sluice.spec.Operation.Output;
import io.sluice.spec.Operation.SortKey;
import java.util.ArrayList;
import java.util.Collections;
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
    add.accept(
        "selectExpr",
        call ->
            new Operation.Select(
                StepArguments.outputs(
                    call.reader.expressions(call.given.several("expr")),
                    ColumnSql::sqlForEachRow)));
    add.accept("with_columns", call -> withColumns(call.reader.allColumns(call.given)));
    add.accept(
        "withColumn",
        call ->
            withColumns(
                call.reader.named(Map.of(call.text("colName"), call.given.required("col")))));
    add.accept(
        "withColumns",
        call -> withColumns(call.reader.named(Arguments.entries(call.given.required("colsMap")))));
    add.accept("filter where", FrameMethods::filter);
    add.accept("drop", FrameMethods::drop);
    add.accept("rename", call -> new Operation.Rename(call.renames("mapping"), true));
    add.accept("withColumnsRenamed", call -> new Operation.Rename(call.renames("colsMap"), false));
    add.accept(
        "withColumnRenamed",
        call -> new Operation.Rename(Map.of(call.text("existing"), call.text("new")), false));
    add.accept(
        "toDF",
        call ->
            new Operation.RenameAll(
                call.given.several("cols").stream().map(Arguments::text).toList()));
    add.accept("sort", call -> call.reader.isNative() ? call.nativeSort() : call.sort());
    add.accept("orderBy sortWithinPartitions", FrameMethods::nativeSort);
    add.accept("top_k", FrameMethods::top);
    add.accept(
        "head",
        call ->
            new Operation.Limit(
                call.given
                    .optional("n")
                    .map(Arguments::count)
                    .orElse(call.reader.isNative() ? 1 : 5),
                List.of()));
    add.accept(
        "limit",
        call ->
            new Operation.Limit(
                Arguments.count(
                    call.given.keyword("n").orElseGet(() -> call.given.required("num"))),
                List.of()));
    add.accept("offset", call -> new Operation.Offset(Arguments.count(call.given.required("num"))));
    add.accept("distinct", call -> new Operation.Distinct(List.of(), false));
    add.accept(
        "drop_duplicates dropDuplicates", call -> new Operation.Distinct(call.keys(), false));
    add.accept("dropDuplicatesWithinWatermark", call -> new Operation.Distinct(call.keys(), true));
    add.accept("unique", FrameMethods::unique);
    add.accept("with_row_index laktory.with_row_index", FrameMethods::rowIndex);
    add.accept("laktory.window_filter", FrameMethods::windowFilter);
    add.accept("drop_nulls", call -> new Operation.DropNulls(call.subset()));
    add.accept("dropna na.drop", FrameMethods::dropMissing);
    add.accept("fillna na.fill", FrameMethods::fill);
    add.accept(
        "withWatermark",
        call -> new Operation.Watermark(call.text("eventTime"), call.text("delayThreshold")));
    add.accept("explode", FrameMethods::explode);
    add.accept("unpivot melt", FrameMethods::unpivot);
    add.accept("repartition", FrameMethods::repartition);
    add.accept(
        "coalesce", call -> new Operation.Coalesce(positive(call.given.required("numPartitions"))));
    add.accept("sample", FrameMethods::sample);
    add.accept("alias", call -> new Operation.Alias(call.text("alias")));
    return all;
  }

  /** Aggregates alone give one row; beside other columns they are repeated on each. */
  private Operation select() {
    List<ColumnSql> columns = reader.allColumns(given);
    boolean keepsRows = columns.stream().anyMatch(ColumnSql::readsRows);
    return new Operation.Select(
        StepArguments.outputs(columns, keepsRows ? ColumnSql::sqlForEachRow : ColumnSql::sql));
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
      given
          .restByName()
          .forEach(
              (name, value) -> {
                ColumnSql wanted =
                    Arguments.scalar(value) instanceof String text
                            && !ColumnTranslator.isPython(text)
                        ? ColumnSql.string(text)
                        : reader.columns(List.of(value)).get(0);
                conditions.add(
                    ColumnOperators.binary(
                        "==", ColumnSql.column(name, ColumnSql.Api.NARWHALS), wanted));
              });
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

  private Operation drop() {
    List<String> names =
        given.several(reader.isNative() ? "cols" : "columns").stream()
            .map(FrameMethods::name)
            .toList();
    return new Operation.Drop(names, !reader.isNative() && flag("strict", true));
  }

  /** Narwhals puts NULL first in either direction. */
  private Operation sort() {
    List<ColumnSql> keys = reader.columns(given.several("by"));
    return new Operation.Sort(
        order(
            keys, flags("descending", keys.size(), false), flags("nulls_last", keys.size(), false)),
        false);
  }

  private Operation nativeSort() {
    List<ColumnSql> keys = reader.columns(given.several("cols"));
    List<Boolean> descending = negated(flags("ascending", keys.size(), true));
    return new Operation.Sort(
        order(keys, descending, descending), given.function().equals("sortWithinPartitions"));
  }

  private Operation top() {
    int rows = Arguments.count(given.required("k"));
    List<ColumnSql> keys = reader.columns(given.several("by"));
    return new Operation.Limit(
        rows,
        order(
            keys,
            negated(flags("reverse", keys.size(), false)),
            Collections.nCopies(keys.size(), true)));
  }

  private Operation unique() {
    List<String> subset = subset();
    String keep =
        given
            .keyword("keep")
            .map(word -> Arguments.choice(word, "any", "none", "first", "last"))
            .orElse("any");
    Optional<Python> orderBy = given.keyword("order_by");
    if (flag("maintain_order", false)) {
      throw new Python.Refusal("a table has no order of rows to maintain; sort in a later step");
    }
    if (keep.equals("any") && orderBy.isEmpty()) {
      return new Operation.Distinct(subset, false);
    }
    return new Operation.Unique(
        subset, keep.equals("none") ? List.of() : rowOrder(orderBy, keep.equals("last")));
  }

  private Operation rowIndex() {
    String name = given.optional("name").map(Arguments::text).orElse("index");
    List<SortKey> order = rowOrder(given.optional("order_by"), false);
    boolean isLaktorys = given.function().startsWith("laktory.");
    return new Operation.RowIndex(
        Optional.of(name),
        !isLaktorys,
        isLaktorys ? partitions() : List.of(),
        order,
        OptionalInt.empty());
  }

  private Operation windowFilter() {
    List<String> partitions = partitions();
    List<SortKey> order = rowOrder(given.optional("order_by"), false);
    boolean dropsIndex = given.optional("drop_row_index").map(Arguments::flag).orElse(true);
    String name = given.optional("row_index_name").map(Arguments::text).orElse("_row_index");
    int rows = given.optional("rows_to_keep").map(FrameMethods::positive).orElse(1);
    return new Operation.RowIndex(
        dropsIndex ? Optional.empty() : Optional.of(name),
        false,
        partitions,
        order,
        OptionalInt.of(rows));
  }

  private Operation dropMissing() {
    boolean needsOne =
        given
            .optional("how")
            .map(how -> Arguments.choice(how, "any", "all").equals("all"))
            .orElse(false);
    OptionalInt fewest =
        given
            .optional("thresh")
            .map(Arguments::count)
            .map(OptionalInt::of)
            .orElse(needsOne ? OptionalInt.of(1) : OptionalInt.empty());
    return new Operation.DropMissing(subset(), fewest);
  }

  private Operation fill() {
    Python value = given.required("value");
    if (!(value instanceof Python.Dictionary)) {
      return new Operation.Fill(Arguments.scalar(value), subset());
    }
    Map<String, Object> values = new LinkedHashMap<>();
    Arguments.entries(value).forEach((name, each) -> values.put(name, Arguments.scalar(each)));
    return new Operation.FillColumns(values);
  }

  private Operation explode() {
    List<Python> columns = given.several("columns");
    if (columns.size() > 1) {
      throw new Python.Refusal("explode takes one column; join several with F.arrays_zip first");
    }
    return new Operation.Explode(name(columns.get(0)));
  }

  private Operation unpivot() {
    if (reader.isNative() || given.function().equals("melt")) {
      return new Operation.Unpivot(
          names(given.optional("ids")),
          names(given.optional("values")),
          text("variableColumnName"),
          text("valueColumnName"));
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
        startsWithCount ? OptionalInt.of(positive(all.get(0))) : OptionalInt.empty(), keys);
  }

  private Operation sample() {
    boolean replaces = flag(reader.isNative() ? "withReplacement" : "with_replacement", false);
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

  private List<SortKey> rowOrder(Optional<Python> orderBy, boolean isReversed) {
    List<ColumnSql> keys = reader.columns(orderBy.map(Arguments::items).orElse(List.of()));
    if (keys.isEmpty()) {
      throw new Python.Refusal(
          "%s needs 'order_by' here, as a table has no first or last row", given.function());
    }
    List<Boolean> reversed = Collections.nCopies(keys.size(), isReversed);
    return order(keys, reversed, reversed);
  }

  private static List<SortKey> order(
      List<ColumnSql> keys, List<Boolean> descending, List<Boolean> nullsLast) {
    List<SortKey> order = new ArrayList<>();
    for (int index = 0; index < keys.size(); index++) {
      ColumnSql key = keys.get(index);
      if (key.order().isPresent() && descending.get(index)) {
        throw new Python.Refusal("a column's direction is given twice");
      }
      order.add(
          key.order().isPresent()
              ? key.order().get()
              : new SortKey(key.sqlForEachRow(), descending.get(index), nullsLast.get(index)));
    }
    return order;
  }

  private List<String> partitions() {
    return reader
        .columns(given.optional("partition_by").map(Arguments::items).orElse(List.of()))
        .stream()
        .map(ColumnSql::sql)
        .toList();
  }

  /** One for all columns, or one for each. */
  private List<Boolean> flags(String parameter, int columns, boolean byDefault) {
    List<Boolean> flags =
        given
            .keyword(parameter)
            .map(value -> Arguments.items(value).stream().map(Arguments::flag).toList())
            .orElse(List.of(byDefault));
    if (flags.size() != 1 && flags.size() != columns) {
      throw new Python.Refusal(
          "'%s' has %d values for %d columns", parameter, flags.size(), columns);
    }
    return flags.size() == 1 ? Collections.nCopies(columns, flags.get(0)) : flags;
  }

  private static List<Boolean> negated(List<Boolean> flags) {
    return flags.stream().map(flag -> !flag).toList();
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
    return names.isEmpty() ? subset() : names;
  }

  private List<String> subset() {
    Optional<Python> subset = given.optional("subset");
    if (subset.isPresent() && names(subset).isEmpty()) {
      throw new Python.Refusal("'subset' is empty; leave it out to mean every column");
    }
    return names(subset);
  }

  private static List<String> names(Optional<Python> list) {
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
        "a column's name is expected, not an expression; compute it in an earlier step");
  }

  private boolean flag(String parameter, boolean byDefault) {
    return given.keyword(parameter).map(Arguments::flag).orElse(byDefault);
  }

  private String text(String parameter) {
    return Arguments.text(given.required(parameter));
  }

  private static int positive(Python value) {
    if (Arguments.count(value) == 0) {
      throw new Python.Refusal("a number from 1 is expected, not 0");
    }
    return Arguments.count(value);
  }
}
