package io.sluice.run;

/** The verdict on a fixture. */
public enum FixtureStatus {
  PASSED,
  /** The node did not do what the fixture expects. */
  FAILED,
  /** The fixture could not be run as it is written. */
  INVALID
}
