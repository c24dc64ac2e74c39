package io.sluice.table;

import io.sluice.bridge.Expressions;
import io.sluice.bridge.GuardedCondition;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.quality.Rules;
import io.sluice.spec.Expectation;
import io.sluice.spec.ViewSpec;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A view's expectations. A view has no write to judge, so they act on each read. */
final class ViewRules {
  private static final Logger LOG = LoggerFactory.getLogger(ViewRules.class);

  private ViewRules() {}

  /** Refuses a rule that is not valid on the frame, or that a read cannot honour. */
  static void check(ViewSpec view, Dataset<Row> frame, Refusals refusals) {
    for (Expectation rule : view.expectations()) {
      if (rule.type() == Expectation.Type.AGGREGATE) {
        throw refusals.of(
            ErrorCode.UNSUPPORTED,
            "rule '%s' is an AGGREGATE rule, but a read of a view may never see all its rows"
                .formatted(rule.name()),
            "Put the rule on a sink that stores the rows.");
      }
      if (rule.action() == Expectation.Action.FAIL
          && !rule.tolerance().isExceeded(1, Long.MAX_VALUE)) {
        throw refusals.of(
            ErrorCode.UNSUPPORTED,
            "rule '%s' tolerates %s, but a view counts no rows"
                .formatted(rule.name(), rule.tolerance()),
            "Remove the tolerance, or put the rule on a sink that stores the rows.");
      }
    }
    Rules.compile(frame.sparkSession(), refusals, frame.schema(), view.expectations());
  }

  /** Called once for each definition. */
  static void logUncounted(ViewSpec view) {
    List<String> names = withAction(view, Expectation.Action.WARN).map(Expectation::name).toList();
    if (!names.isEmpty()) {
      LOG.warn(
          "View '{}' counts no rows, so its warn rules have no effect: {}", view.name(), names);
    }
  }

  /** As in a write, a row that breaks a fail rule fails although another rule would drop it. */
  static Dataset<Row> apply(ViewSpec view, Dataset<Row> frame) {
    Refusals refusals = Refusals.reading(view.name());
    if (view.expectations().stream().allMatch(rule -> rule.action() == Expectation.Action.WARN)) {
      return frame;
    }
    // The columns may have changed since the definition.
    Rules.compile(frame.sparkSession(), refusals, frame.schema(), view.expectations());
    Dataset<Row> rows = frame;
    for (Expectation rule : withAction(view, Expectation.Action.FAIL).toList()) {
      rows =
          rows.where(
              condition(frame, rule)
                  .passesOr(
                      sample ->
                          refusals.of(
                              ErrorCode.EXPECTATION_FAILED,
                              "rule '%s' (%s) failed for a row with %s"
                                  .formatted(rule.name(), rule.sql(), sample),
                              "Correct the view's input, or give the rule another action.")));
    }
    for (Expectation rule :
        withAction(view, Expectation.Action.DROP, Expectation.Action.QUARANTINE).toList()) {
      rows = rows.where(condition(frame, rule).passes());
    }
    return rows;
  }

  private static GuardedCondition condition(Dataset<Row> frame, Expectation rule) {
    return new GuardedCondition(frame, Expressions.parse(frame.sparkSession(), rule.sql()));
  }

  private static Stream<Expectation> withAction(ViewSpec view, Expectation.Action... actions) {
    return view.expectations().stream().filter(rule -> List.of(actions).contains(rule.action()));
  }
}
