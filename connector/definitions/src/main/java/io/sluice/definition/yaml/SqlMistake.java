package io.sluice.definition.yaml;

import io.sluice.error.ErrorCode;
import io.sluice.error.Location;
import io.sluice.error.PipelineException;

/** Ends the reading of one statement. The others are still read, so all errors come together. */
public final class SqlMistake extends RuntimeException {
  private final transient Location location;
  private final ErrorCode code;
  private final String remedy;

  public SqlMistake(Location location, String description, String remedy) {
    this(location, ErrorCode.DEFINITION_INVALID, description, remedy);
  }

  private SqlMistake(Location location, ErrorCode code, String description, String remedy) {
    super(description, null, false, false);
    this.location = location;
    this.code = code;
    this.remedy = remedy;
  }

  public static SqlMistake unsupported(Location location, String feature, String remedy) {
    return new SqlMistake(
        location, ErrorCode.UNSUPPORTED, "this version does not support " + feature, remedy);
  }

  /** For one that is made after the pipeline has loaded. */
  public PipelineException toException() {
    return new PipelineException(code, getMessage() + ".", remedy);
  }

  public void reportTo(Problems problems) {
    problems.add(location, code, String.valueOf(getMessage()), remedy);
  }
}
