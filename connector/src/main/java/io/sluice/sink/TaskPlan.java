package io.sluice.sink;

import io.sluice.quality.Rules;
import io.sluice.target.FilePlan;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * The one immutable description of a write that executors get.
 *
 * @param kept null if the good rows are not wanted, as with {@code is_quarantine}
 * @param rejected null if no rule quarantines rows
 */
public record TaskPlan(
    String writeId, Rules rules, @Nullable FilePlan kept, @Nullable FilePlan rejected)
    implements Serializable {
  public RowRouter open(int partition, long attempt) {
    return new RowRouter(this, partition, attempt);
  }
}
