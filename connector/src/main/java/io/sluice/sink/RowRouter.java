package io.sluice.sink;

import io.sluice.quality.RuleEvaluator;
import io.sluice.target.FilePlan;
import io.sluice.target.TaskOutput;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.jspecify.annotations.Nullable;

/** The row path: each row of a task is judged once, and goes to exactly one place. */
public final class RowRouter implements AutoCloseable {
  private final String writeId;
  private final RuleEvaluator rules;
  private final @Nullable TaskOutput kept;
  private final @Nullable TaskOutput rejected;
  private final GenericInternalRow reasons = new GenericInternalRow(1);
  private final JoinedRow withReasons = new JoinedRow();
  private long rowsIn;
  private long dropped;

  RowRouter(TaskPlan plan, int partition, long attempt) {
    this.writeId = plan.writeId();
    this.rules = plan.rules().open(partition);
    this.kept = open(plan.kept(), partition, attempt);
    this.rejected = open(plan.rejected(), partition, attempt);
    RunningTasks.enter(writeId);
  }

  public void route(InternalRow row) throws IOException {
    rowsIn++;
    RuleEvaluator.Verdict verdict = rules.evaluate(row);
    if (verdict == RuleEvaluator.Verdict.QUARANTINE) {
      reasons.update(0, rules.brokenRules());
      Objects.requireNonNull(rejected).write(withReasons.apply(row, reasons));
    } else if (verdict == RuleEvaluator.Verdict.KEEP && kept != null) {
      kept.write(row);
    } else {
      dropped++;
    }
  }

  public TaskReport finish() throws IOException {
    return new TaskReport(
        rowsIn,
        dropped,
        kept == null ? List.of() : kept.finish(),
        rejected == null ? List.of() : rejected.finish(),
        rules.tallies());
  }

  public void abort() {
    Stream.of(kept, rejected).filter(Objects::nonNull).forEach(TaskOutput::abort);
  }

  @Override
  public void close() {
    RunningTasks.leave(writeId);
  }

  private static @Nullable TaskOutput open(@Nullable FilePlan plan, int partition, long attempt) {
    return plan == null ? null : plan.open(partition, attempt);
  }
}
