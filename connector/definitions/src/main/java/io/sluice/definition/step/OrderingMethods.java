package io.sluice.definition.step;

import io.sluice.expr.python.Arguments;
import io.sluice.expr.python.ColumnSql;
import io.sluice.expr.python.Python;
import io.sluice.expr.sql.SortKey;
import io.sluice.pipeline.Operation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Reads the arguments of the DataFrame methods that order rows, or choose them by their order. */
record OrderingMethods(Arguments given, StepArguments reader) {

  static void addTo(BiConsumer<String, Function<OrderingMethods, Operation>> add) {
    add.accept("sort", call -> call.reader.isNative() ? call.nativeSort() : call.sort());
    add.accept("orderBy sortWithinPartitions", OrderingMethods::nativeSort);
    add.accept("top_k", OrderingMethods::top);
    add.accept("unique", OrderingMethods::unique);
    add.accept("with_row_index laktory.with_row_index", OrderingMethods::rowIndex);
    add.accept("laktory.window_filter", OrderingMethods::windowFilter);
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
    List<String> subset = FrameMethods.subset(given);
    String keep =
        given
            .keyword("keep")
            .map(word -> Arguments.choice(word, "any", "none", "first", "last"))
            .orElse("any");
    Optional<Python> orderBy = given.keyword("order_by");
    if (given.keywordFlag("maintain_order", false)) {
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
    int rows = given.optional("rows_to_keep").map(Arguments::positive).orElse(1);
    return new Operation.RowIndex(
        dropsIndex ? Optional.empty() : Optional.of(name),
        false,
        partitions,
        order,
        OptionalInt.of(rows));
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
    return reader.columns(given.optionalItems("partition_by")).stream()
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
}
