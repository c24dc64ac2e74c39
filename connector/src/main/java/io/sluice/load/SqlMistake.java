package io.sluice.load;

import io.sluice.error.ErrorCode;
import io.sluice.spec.Location;

/** Ends the reading of one statement. The others are still read, so all errors come together. */
final class SqlMistake extends RuntimeException {
  private static final long serialVersionUID = 1L;
  private final transient Location location;
  private final ErrorCode code;
  private final String description;
  private final String remedy;

  SqlMistake(Location location, String description, String remedy) {
    this(location, ErrorCode.DEFINITION_INVALID, description, remedy);
  }

  private SqlMistake(Location location, ErrorCode code, String description, String remedy) {
    super(description, null, false, false);
    this.location = location;
    this.code = code;
    this.description = description;
    this.remedy = remedy;
  }

  static SqlMistake unsupported(Location location, String feature, String remedy) {
    return new SqlMistake(
        location, ErrorCode.UNSUPPORTED, "this version does not support " + feature, remedy);
  }

  void reportTo(Problems problems) {
    problems.add(location, code, description, remedy);
  }
}
