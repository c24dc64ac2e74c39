package io.sluice.write;

import io.sluice.datafile.FilePlan;
import io.sluice.quality.Rules;
import java.io.Serializable;
import java.util.List;

/**
 * The one immutable description of a write that executors get.
 *
 * @param outlets each gets a list of files in a task's report
 */
public record TaskPlan(String writeId, Rules rules, List<Outlet> outlets) implements Serializable {
  /** Which of the input's rows an outlet gets. */
  public enum Rows {
    KEPT,
    REJECTED,
    /** Rejected or dropped. */
    NOT_KEPT,
    ALL
  }

  /** One set of files that tasks write. */
  public record Outlet(Rows rows, FilePlan files) implements Serializable {}

  public RowRouter open(int partition, String attempt) {
    return new RowRouter(this, partition, attempt);
  }
}
