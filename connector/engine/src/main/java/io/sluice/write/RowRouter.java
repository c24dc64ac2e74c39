package io.sluice.write;

import io.sluice.catalyst.RowProgram;
import io.sluice.datafile.NewFile;
import io.sluice.datafile.TaskOutput;
import io.sluice.quality.RuleEvaluator;
import io.sluice.rescue.EventGaps;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** The row path: each row of a task is judged once, and every sink follows that one verdict. */
public final class RowRouter implements AutoCloseable {
  private static final UTF8String NO_EVENT = UTF8String.fromString(EventGaps.NO_EVENT);

  private final String writeId;
  private final @Nullable UnsafeProjection withoutGaps;
  private final RuleEvaluator rules;
  private final List<TaskOutput> outputs;
  private final TaskOutput[] forAll;
  private final TaskOutput[] forKept;
  private final TaskOutput[] forEvents;
  private final TaskOutput[] forRejected;
  private final TaskOutput[] forNotKept;
  private final GenericInternalRow lastColumn = new GenericInternalRow(1);
  private final JoinedRow extended = new JoinedRow();
  private long rowsIn;
  private long kept;
  private long events;
  private long rejected;

  RowRouter(TaskPlan plan, int partition, String attempt) {
    this.writeId = plan.writeId();
    StructType visible = plan.rules().input();
    this.withoutGaps =
        plan.hasGaps()
            ? RowProgram.columns(visible, IntStream.range(0, visible.size()).toArray())
            : null;
    this.rules = plan.rules().open(partition);
    this.outputs =
        plan.outlets().stream().map(outlet -> outlet.files().open(partition, attempt)).toList();
    this.forAll = select(plan, outputs, TaskPlan.Rows.ALL);
    this.forKept = select(plan, outputs, TaskPlan.Rows.KEPT);
    this.forEvents = select(plan, outputs, TaskPlan.Rows.EVENTS);
    this.forRejected = select(plan, outputs, TaskPlan.Rows.REJECTED);
    this.forNotKept = select(plan, outputs, TaskPlan.Rows.NOT_KEPT);
    RunningTasks.enter(writeId);
  }

  public void route(InternalRow input) throws IOException {
    InternalRow row = withoutGaps == null ? input : withoutGaps.apply(input);
    rowsIn++;
    RuleEvaluator.Verdict verdict = rules.evaluate(row);
    write(forAll, row);
    if (verdict == RuleEvaluator.Verdict.KEEP) {
      kept++;
      write(forKept, row);
      int last = row.numFields();
      UTF8String gaps =
          withoutGaps == null || input.isNullAt(last) ? null : input.getUTF8String(last);
      if (forEvents.length > 0 && !NO_EVENT.equals(gaps)) {
        events++;
        lastColumn.update(0, gaps);
        write(forEvents, extended.apply(row, lastColumn));
      }
      return;
    }
    write(forNotKept, row);
    if (verdict == RuleEvaluator.Verdict.QUARANTINE) {
      rejected++;
      lastColumn.update(0, rules.brokenRules());
      write(forRejected, extended.apply(row, lastColumn));
    }
  }

  public TaskReport finish() throws IOException {
    List<List<NewFile>> files = new ArrayList<>();
    for (TaskOutput output : outputs) {
      files.add(output.finish());
    }
    return new TaskReport(rowsIn, kept, events, rejected, files, rules.tallies());
  }

  public void abort() {
    outputs.forEach(TaskOutput::abort);
  }

  @Override
  public void close() {
    RunningTasks.leave(writeId);
  }

  private static void write(TaskOutput[] outputs, InternalRow row) throws IOException {
    for (TaskOutput output : outputs) {
      output.write(row);
    }
  }

  private static TaskOutput[] select(TaskPlan plan, List<TaskOutput> outputs, TaskPlan.Rows rows) {
    return IntStream.range(0, outputs.size())
        .filter(index -> plan.outlets().get(index).rows() == rows)
        .mapToObj(outputs::get)
        .toArray(TaskOutput[]::new);
  }
}
