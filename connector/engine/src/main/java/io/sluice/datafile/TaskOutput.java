package io.sluice.datafile;

import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.RowProgram;
import io.sluice.error.ErrorCode;
import io.sluice.schema.RowCheck;
import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.InternalRow;

/** One task's rows for one table: shaped, checked and written. */
public final class TaskOutput {
  private final FilePlan plan;
  private final UnaryOperator<InternalRow> shape;
  private final List<Predicate<InternalRow>> tests;
  private final PartitionedFiles files;

  TaskOutput(FilePlan plan, int partition, String attempt) {
    this.plan = plan;
    RowProgram program = plan.shape();
    this.shape = program == null ? UnaryOperator.identity() : program.openProjection(partition);
    this.tests = plan.checks().stream().map(check -> check.demand().open(partition)).toList();
    this.files = new PartitionedFiles(plan, new TaskFiles(plan, partition, attempt));
  }

  public void write(InternalRow input) throws IOException {
    files.write(check(input));
  }

  /** Refuses a row that the table would not take, and gives it in the table's shape. */
  public InternalRow check(InternalRow input) {
    InternalRow row = shaped(input);
    for (int index = 0; index < tests.size(); index++) {
      check(index, row);
    }
    return row;
  }

  public List<NewFile> finish() throws IOException {
    return files.finish();
  }

  /** Deletes every file of this task. */
  public void abort() {
    files.abort();
  }

  private InternalRow shaped(InternalRow input) {
    try {
      return shape.apply(input);
    } catch (RuntimeException failure) {
      if (!Expressions.isDataError(failure)) {
        throw failure;
      }
      throw plan.refusal(
          ErrorCode.VALUE_INVALID,
          Expressions.describe(failure),
          "Cast or round it in the query, or add a rule that drops or quarantines such rows.",
          failure);
    }
  }

  private void check(int index, InternalRow row) {
    RuntimeException dataError = null;
    try {
      if (tests.get(index).test(row)) {
        return;
      }
    } catch (RuntimeException failure) {
      if (!Expressions.isDataError(failure)) {
        throw failure;
      }
      dataError = failure;
    }
    RowCheck check = plan.checks().get(index);
    String reason =
        dataError == null ? "" : " (evaluating it failed: " + Expressions.describe(dataError) + ")";
    throw plan.refusal(
        check.code(),
        check.problem() + reason + ": " + Expressions.sample(row, plan.schema()),
        check.remedy(),
        dataError);
  }
}
