package io.sluice.run;

import io.sluice.spec.Fixture;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * How one fixture fared. No text in it holds a secret.
 *
 * @param findings none if it passed
 */
public record FixtureResult(
    Fixture fixture,
    Status status,
    List<Finding> findings,
    List<String> notices,
    Duration duration) {
  /** The verdict. */
  public enum Status {
    PASSED,
    /** The node did not do what the fixture expects. */
    FAILED,
    /** The fixture could not be run as it is written. */
    INVALID
  }

  /** One thing that is not as expected. The message starts with a file and a line. */
  public record Finding(String message, Optional<RowDiff> rows) {}
}
