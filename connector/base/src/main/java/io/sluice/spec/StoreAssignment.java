package io.sluice.spec;

/** How a value is cast to the type that {@code schema_definition} declares for its column. */
public enum StoreAssignment {
  /** A value that would change fails the write. */
  EXACT,
  /**
   * Spark's ANSI store assignment: a number or a time may lose precision, and an overflow fails.
   * The casts that Spark would refuse, such as those from text, stay exact.
   */
  ANSI
}
