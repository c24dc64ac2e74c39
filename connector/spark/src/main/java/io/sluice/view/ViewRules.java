package io.sluice.view;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.quality.Rules;
import io.sluice.spec.Expectation;
import io.sluice.spec.ViewSpec;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A view's expectations. A view has no write to judge, so they act on each read. */
public final class ViewRules {
  private static final Logger LOG = LoggerFactory.getLogger(ViewRules.class);

  private ViewRules() {}

  /** Refuses a rule that is not valid on the frame, or that a read cannot honour. */
  public static void check(ViewSpec view, Dataset<Row> frame, Refusals refusals) {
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
  public static void logUncounted(ViewSpec view) {
    List<String> names =
        view.expectations().stream()
            .filter(rule -> rule.action() == Expectation.Action.WARN)
            .map(Expectation::name)
            .toList();
    if (!names.isEmpty()) {
      LOG.warn(
          "View '{}' counts no rows, so its warn rules have no effect: {}", view.name(), names);
    }
  }
}
