package io.sluice.definition.step;

import io.sluice.expr.python.Arguments;
import io.sluice.expr.python.ColumnSql;
import io.sluice.expr.python.ColumnTranslator;
import io.sluice.expr.python.Python;
import io.sluice.pipeline.Operation;
import io.sluice.pipeline.Operation.Combination;
import io.sluice.pipeline.Step;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Reads the arguments of the DataFrame methods that take a second frame. */
record CombiningMethods(Arguments given, StepArguments reader) {

  static void addTo(BiConsumer<String, Function<CombiningMethods, Operation>> add) {
    add.accept("join", call -> call.reader.isNative() ? call.nativeJoin() : call.join());
    add.accept(
        "crossJoin",
        call -> new Operation.Join(call.other(), "cross", List.of(), Optional.empty()));
    add.accept(
        "union",
        call ->
            call.combine(call.reader.isNative() ? Combination.UNION : Combination.UNION_BY_NAME));
    add.accept("unionAll", call -> call.combine(Combination.UNION));
    add.accept("unionByName", CombiningMethods::unionByName);
    add.accept("laktory.union", CombiningMethods::unionOfSeveral);
    add.accept("intersect", call -> call.combine(Combination.INTERSECT));
    add.accept("intersectAll", call -> call.combine(Combination.INTERSECT_ALL));
    add.accept("subtract", call -> call.combine(Combination.EXCEPT));
    add.accept("exceptAll", call -> call.combine(Combination.EXCEPT_ALL));
  }

  private Operation unionByName() {
    List<Step.Input> others = List.of(other());
    boolean fills = given.optional("allowMissingColumns").map(Arguments::flag).orElse(false);
    return new Operation.Combine(
        fills ? Combination.UNION_OF_ALL_COLUMNS : Combination.UNION_BY_NAME, others);
  }

  private Operation unionOfSeveral() {
    return new Operation.Combine(
        Combination.UNION_BY_NAME, given.several("others").stream().map(reader::frame).toList());
  }

  private Operation join() {
    Step.Input other = other();
    List<String> on = FrameMethods.names(given.optional("on"));
    String how =
        given.optionalChoice("how", "inner", "left", "right", "full", "cross", "semi", "anti");
    List<String> left = FrameMethods.names(given.keyword("left_on"));
    List<String> right = FrameMethods.names(given.keyword("right_on"));
    String suffix = given.keyword("suffix").map(Arguments::text).orElse("_right");
    given.finish(how); // A misspelt key explains more than the keys that it leaves missing.
    if (how.equals("cross") != (on.isEmpty() && left.isEmpty() && right.isEmpty())) {
      throw new Python.Refusal(
          "a cross join takes no keys, and any other needs 'on', or 'left_on' and 'right_on'");
    }
    if (left.size() != right.size() || (!on.isEmpty() && !left.isEmpty())) {
      throw new Python.Refusal(
          "join takes either 'on', or 'left_on' and 'right_on' with as many columns each");
    }
    return new Operation.KeyJoin(
        other, how, on.isEmpty() ? left : on, on.isEmpty() ? right : on, suffix);
  }

  private Operation nativeJoin() {
    Step.Input other = other();
    List<Python> on = given.optionalItems("on");
    String how =
        given.optionalChoice(
            "how",
            "inner",
            "cross",
            "outer",
            "full",
            "fullouter",
            "full_outer",
            "left",
            "leftouter",
            "left_outer",
            "right",
            "rightouter",
            "right_outer",
            "semi",
            "leftsemi",
            "left_semi",
            "anti",
            "leftanti",
            "left_anti");
    long conditions = on.stream().map(Arguments::text).filter(ColumnTranslator::isPython).count();
    if (conditions == 0) {
      return new Operation.Join(
          other, how, on.stream().map(Arguments::text).toList(), Optional.empty());
    }
    if (conditions < on.size()) {
      throw new Python.Refusal("'on' takes either column names or conditions, not both").asGap();
    }
    String condition =
        reader.columns(on).stream()
            .map(each -> ColumnSql.enclosing(each.sql(), each.api()).sql())
            .collect(Collectors.joining(" AND "));
    return new Operation.Join(other, how, List.of(), Optional.of(condition));
  }

  private Operation combine(Combination how) {
    return new Operation.Combine(how, List.of(other()));
  }

  private Step.Input other() {
    return reader.frame(given.required("other"));
  }
}
