package io.sluice.options;

import io.sluice.spec.Mode;
import io.sluice.spec.OverwriteCondition;
import io.sluice.spec.Purpose;
import java.util.Optional;

/**
 * What Spark says about a write, apart from its options.
 *
 * @param mode a batch's save mode, or a stream's output mode
 * @param where the condition of a statement that replaces the matching rows
 */
public record WriteContext(
    Mode mode, boolean isStream, Purpose purpose, Optional<OverwriteCondition> where) {
  public WriteContext(Mode mode, boolean isStream, Purpose purpose) {
    this(mode, isStream, purpose, Optional.empty());
  }

  public static WriteContext batch(Mode mode) {
    return new WriteContext(mode, false, Purpose.WRITE);
  }

  public static WriteContext stream(Mode outputMode) {
    return new WriteContext(outputMode, true, Purpose.WRITE);
  }
}
