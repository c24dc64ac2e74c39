package io.sluice.run;

import io.sluice.bridge.Expressions;
import io.sluice.sink.KeptRejects;
import io.sluice.sink.RejectedRows;
import io.sluice.spec.Expectation;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/**
 * Rejects as today's rules judge them: with their reasons updated, and a mark on those that pass.
 */
record Verdicts(Dataset<Row> rows) {
  private static final String PASSES = "_sluice_passes";

  /** A row that a rule would now drop, or fail on, stays: a replay loses nothing. */
  static Verdicts of(KeptRejects kept, Dataset<Row> rejects) {
    Column fits =
        KeptRejects.misfitColumns(rejects.schema()).stream()
            .map(name -> Expressions.column(name).isNull())
            .reduce(functions.lit(true), Column::and);
    String[] decisive =
        kept.rules().stream()
            .filter(rule -> rule.action() != Expectation.Action.WARN)
            .map(Expectation::name)
            .toArray(String[]::new);
    Column reasons = functions.col(RejectedRows.FAILED_RULES);
    return new Verdicts(
        rejects
            .withColumn(
                RejectedRows.FAILED_RULES,
                functions.when(fits, kept.brokenRules(inputOf(rejects))).otherwise(reasons))
            .withColumn(
                PASSES,
                fits.and(
                    functions.not(functions.arrays_overlap(reasons, functions.lit(decisive))))));
  }

  /** The rows as their node gave them. */
  private static Dataset<Row> inputOf(Dataset<Row> rejects) {
    return rejects
        .drop(RejectedRows.FAILED_RULES, RejectedRows.QUARANTINED_AT, PASSES)
        .drop(KeptRejects.misfitColumns(rejects.schema()).toArray(String[]::new));
  }

  /** When a row was rejected, in microseconds. */
  static String timeSql() {
    return "coalesce(unix_micros(%s), 0)".formatted(RejectedRows.QUARANTINED_AT);
  }

  /**
   * The counts.
   *
   * @param newest the {@link #timeSql time} of the last row
   * @param misfits the rows that could not be judged
   */
  record Tally(long rows, long passing, long misfits, long newest) {}

  Tally tally() {
    Column misfit =
        KeptRejects.misfitColumns(rows.schema()).stream()
            .map(name -> Expressions.column(name).isNotNull())
            .reduce(functions.lit(false), Column::or);
    Row sums =
        rows.agg(
                functions.count("*"),
                functions.count_if(functions.col(PASSES)),
                functions.count_if(misfit),
                functions.coalesce(functions.max(functions.expr(timeSql())), functions.lit(0L)))
            .first();
    return new Tally(sums.getLong(0), sums.getLong(1), sums.getLong(2), sums.getLong(3));
  }

  Dataset<Row> passing() {
    return inputOf(rows.where(functions.col(PASSES)));
  }

  Dataset<Row> staying() {
    return rows.where(functions.not(functions.col(PASSES))).drop(PASSES);
  }
}
