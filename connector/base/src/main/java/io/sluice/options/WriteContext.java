package io.sluice.options;

import io.sluice.spec.Mode;
import io.sluice.spec.Purpose;

/**
 * What Spark says about a write, apart from its options.
 *
 * @param mode a batch's save mode, or a stream's output mode
 */
public record WriteContext(Mode mode, boolean isStream, Purpose purpose) {
  public static WriteContext batch(Mode mode) {
    return new WriteContext(mode, false, Purpose.WRITE);
  }

  public static WriteContext stream(Mode outputMode) {
    return new WriteContext(outputMode, true, Purpose.WRITE);
  }
}
