package io.sluice.options;

import io.sluice.spec.Mode;
import io.sluice.spec.Purpose;

/**
 * What Spark says about a write, apart from its options.
 *
 * @param mode a batch's save mode, or a stream's output mode
 */
public record Frame(Mode mode, boolean isStream, Purpose purpose) {
  public static Frame batch(Mode mode) {
    return new Frame(mode, false, Purpose.WRITE);
  }

  public static Frame stream(Mode outputMode) {
    return new Frame(outputMode, true, Purpose.WRITE);
  }
}
