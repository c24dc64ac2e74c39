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
import java.util.stream.Collectors;

/** Reads the arguments of the DataFrame methods that take a second frame. */
record CombiningMethods(Arguments given, StepArguments reader) {
  static final List<String> NAMES =
      List.of(
          "join",
          "crossJoin",
          "union",
          "unionAll",
          "unionByName",
          "laktory.union",
          "intersect",
          "intersectAll",
          "subtract",
          "exceptAll");

  Optional<Operation> read() {
    return Optional.ofNullable(
        switch (given.function()) {
          case "join" -> reader.isNative() ? nativeJoin() : join();
          case "crossJoin" -> new Operation.Join(other(), "cross", List.of(), Optional.empty());
          case "union" ->
              combine(reader.isNative() ? Combination.UNION : Combination.UNION_BY_NAME);
          case "unionAll" -> combine(Combination.UNION);
          case "unionByName" -> {
            List<Step.Input> others = List.of(other());
            boolean fills =
                given.optional("allowMissingColumns").map(Arguments::flag).orElse(false);
            yield new Operation.Combine(
                fills ? Combination.UNION_OF_ALL_COLUMNS : Combination.UNION_BY_NAME, others);
          }
          case "laktory.union" ->
              new Operation.Combine(
                  Combination.UNION_BY_NAME,
                  given.several("others").stream().map(reader::frame).toList());
          case "intersect" -> combine(Combination.INTERSECT);
          case "intersectAll" -> combine(Combination.INTERSECT_ALL);
          case "subtract" -> combine(Combination.EXCEPT);
          case "exceptAll" -> combine(Combination.EXCEPT_ALL);
          default -> null;
        });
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
      throw new Python.Refusal("'on' takes either column names or conditions, not both");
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
