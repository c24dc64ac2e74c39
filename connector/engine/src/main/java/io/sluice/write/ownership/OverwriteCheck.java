package io.sluice.write.ownership;

import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.not;

import io.sluice.catalyst.RowCompiler;
import io.sluice.catalyst.RowProgram;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.schema.RowCheck;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * A condition that keeps a write's rows inside what it may replace.
 *
 * @param origin where the text came from, for errors
 */
public record OverwriteCheck(
    String origin, String text, Column condition, ErrorCode code, String problem, String remedy) {

  public static OverwriteCheck of(OverwriteScope.Matching scope) {
    return new OverwriteCheck(
        "the overwrite's condition",
        scope.text(),
        scope.condition(),
        ErrorCode.ROW_OUTSIDE_CONDITION,
        "a row is outside the overwrite's condition (%s)".formatted(scope.text()),
        "Filter the input, or widen the condition.");
  }

  public static PipelineException invalid(
      Refusals refusals, String origin, String text, IllegalArgumentException reason) {
    return refusals.of(
        ErrorCode.EXPRESSION_INVALID,
        "%s cannot be '%s': %s".formatted(origin, text, reason.getMessage()),
        "Write a deterministic SQL condition on one row of the table; backticks quote a name.",
        reason);
  }

  /**
   * Ownership outlives the write, so it must not move with the clock; an overwrite's condition may.
   */
  public RowCheck compile(RowCompiler compiler, Refusals refusals) {
    try {
      RowProgram program =
          code == ErrorCode.ROW_NOT_OWNED
              ? compiler.timelessCondition(condition)
              : compiler.deterministicCondition(condition);
      return new RowCheck(program::openCondition, code, problem, remedy);
    } catch (IllegalArgumentException invalid) {
      throw invalid(refusals, origin, text, invalid);
    }
  }

  /** For a boundary that appeared after the rows were written. */
  public void checkStaged(Dataset<Row> rows, Refusals refusals) {
    List<Row> outside = rows.filter(not(condition.eqNullSafe(lit(true)))).takeAsList(1);
    if (!outside.isEmpty()) {
      throw refusals.of(code, problem + ": " + outside.get(0), remedy);
    }
  }
}
