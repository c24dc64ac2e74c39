package io.sluice.quality;

import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.GuardedCondition;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.spec.Expectation;
import java.util.Comparator;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/** Row rules as filters, for rows that are read and not written. Nothing is counted. */
public record RuleFilters(Dataset<Row> frame, List<Expectation> rules, Refusals refusals) {
  /** As in a write, a row that breaks a fail rule fails although another rule would drop it. */
  public Dataset<Row> passing() {
    List<Expectation> removing = withAction(Expectation.Action.DROP, Expectation.Action.QUARANTINE);
    // A read may never see all the rows, and so cannot use a tolerance up.
    List<Expectation> failing =
        withAction(Expectation.Action.FAIL).stream()
            .filter(rule -> rule.tolerance().isExceeded(1, Long.MAX_VALUE))
            .toList();
    if (removing.isEmpty() && failing.isEmpty()) {
      return frame;
    }
    check();
    Dataset<Row> rows = frame;
    for (Expectation rule : failing) {
      Refusals own = refusals; // Tasks get the failure, and must not get the frame with it.
      rows =
          rows.where(
              condition(rule)
                  .passesOr(
                      sample ->
                          own.of(
                              ErrorCode.EXPECTATION_FAILED,
                              "rule '%s' (%s) failed for a row with %s"
                                  .formatted(rule.name(), rule.sql(), sample),
                              "Correct the view's input, or give the rule another action.")));
    }
    for (Expectation rule : removing) {
      rows = rows.where(condition(rule).passes());
    }
    return rows;
  }

  /** The rows that break a quarantine rule, with the names of all the rules that they break. */
  public Dataset<Row> quarantined(String failedColumn) {
    check();
    Column[] names =
        withAction(Expectation.Action.values()).stream()
            .sorted(Comparator.comparing(Expectation::name))
            .map(rule -> functions.when(functions.not(condition(rule).passes()), rule.name()))
            .toArray(Column[]::new);
    String[] wanted =
        withAction(Expectation.Action.QUARANTINE).stream()
            .map(Expectation::name)
            .toArray(String[]::new);
    return frame
        .withColumn(
            failedColumn, functions.array_compact(functions.array(names).cast("array<string>")))
        .where(functions.arrays_overlap(Expressions.column(failedColumn), functions.lit(wanted)));
  }

  /** The columns may have changed since the rules were given. */
  private void check() {
    Rules.compile(
        frame.sparkSession(), refusals, frame.schema(), withAction(Expectation.Action.values()));
  }

  private GuardedCondition condition(Expectation rule) {
    return new GuardedCondition(frame, Expressions.parse(frame.sparkSession(), rule.sql()));
  }

  private List<Expectation> withAction(Expectation.Action... actions) {
    return rules.stream()
        .filter(
            rule -> rule.type() == Expectation.Type.ROW && List.of(actions).contains(rule.action()))
        .toList();
  }
}
