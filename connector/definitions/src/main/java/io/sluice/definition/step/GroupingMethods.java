package io.sluice.definition.step;

import io.sluice.expr.python.Arguments;
import io.sluice.expr.python.ColumnSql;
import io.sluice.expr.python.ColumnSql.Api;
import io.sluice.expr.python.Python;
import io.sluice.pipeline.Operation;
import io.sluice.pipeline.Operation.Grouping;
import io.sluice.pipeline.Operation.Output;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads the arguments of the DataFrame methods that aggregate. */
record GroupingMethods(StepArguments reader) {
  /** These give no frame, so the step after one belongs to it. */
  static final List<String> GROUPING = List.of("group_by", "groupBy", "groupby", "rollup", "cube");

  static final List<String> WHOLE = List.of("agg", "laktory.groupby_and_agg");
  static final List<String> AGGREGATING =
      List.of("agg", "count", "len", "sum", "min", "max", "avg", "mean");

  /** A method that is a whole step. */
  Optional<Operation> read(Arguments given) {
    if (!WHOLE.contains(given.function())) {
      return Optional.empty();
    }
    if (given.function().equals("agg")) {
      return Optional.of(aggregate(Grouping.PLAIN, List.of(), results(given), false));
    }
    List<ColumnSql> keys = reader.columns(given.optionalItems("groupby_columns"));
    return Optional.of(
        aggregate(
            Grouping.PLAIN, keys, reader.expressions(given.several("agg_expressions")), false));
  }

  Operation read(Arguments grouping, Arguments aggregating) {
    boolean dropsNullKeys = grouping.keywordFlag("drop_null_keys", false);
    List<Python> keys = new ArrayList<>(grouping.rest());
    grouping
        .keyword(grouping.function().equals("group_by") ? "keys" : "cols")
        .ifPresent(named -> keys.addAll(Arguments.items(named)));
    Grouping kind =
        switch (grouping.function()) {
          case "rollup" -> Grouping.ROLLUP;
          case "cube" -> Grouping.CUBE;
          default -> Grouping.PLAIN;
        };
    return aggregate(
        kind,
        reader.columns(grouping.finish(keys)),
        aggregating.finish(results(aggregating)),
        dropsNullKeys);
  }

  private List<ColumnSql> results(Arguments given) {
    String function = given.function();
    if (function.equals("count") || function.equals("len")) {
      return List.of(ColumnSql.constant("count(1)").named(function));
    }
    if (!function.equals("agg")) {
      return given.several("cols").stream()
          .map(name -> apply(function, FrameMethods.name(name)))
          .toList();
    }
    List<ColumnSql> results = new ArrayList<>();
    for (Python each : given.rest()) {
      if (each instanceof Python.Dictionary) {
        Arguments.entries(each).forEach((name, by) -> results.add(apply(Arguments.text(by), name)));
      } else {
        results.addAll(reader.columns(List.of(each)));
      }
    }
    results.addAll(reader.named(given.restByName()));
    if (results.isEmpty()) {
      throw new Python.Refusal("agg needs at least one aggregate");
    }
    return results;
  }

  private static ColumnSql apply(String function, String column) {
    if (!function.matches("\\w+")) {
      throw new Python.Refusal("'%s' is not the name of an aggregate function", function).asGap();
    }
    return ColumnSql.column(column, Api.SPARK)
        .map((function.equals("mean") ? "avg" : function) + "({})");
  }

  private static Operation aggregate(
      Grouping kind, List<ColumnSql> keys, List<ColumnSql> results, boolean dropsNullKeys) {
    List<Output> all =
        StepArguments.outputs(
            Stream.concat(keys.stream(), results.stream()).toList(), ColumnSql::sql);
    return new Operation.Aggregate(
        kind, all.subList(0, keys.size()), all.subList(keys.size(), all.size()), dropsNullKeys);
  }
}
