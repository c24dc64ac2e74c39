package io.sluice.load;

import io.sluice.error.ErrorCode;
import io.sluice.spec.Location;

/** Ends the reading of one statement. The others are still read, so all errors come together. */
final class SqlMistake extends RuntimeException {
  private static final long serialVersionUID = 1L;
  private final transient DefinitionException.Problem problem;

  SqlMistake(Location location, String description, String remedy) {
    this(
        new DefinitionException.Problem(
            location, ErrorCode.DEFINITION_INVALID, description, remedy));
  }

  private SqlMistake(DefinitionException.Problem problem) {
    super(problem.description(), null, false, false);
    this.problem = problem;
  }

  static SqlMistake unsupported(Location location, String feature, String remedy) {
    return new SqlMistake(
        new DefinitionException.Problem(
            location, ErrorCode.UNSUPPORTED, "this version does not support " + feature, remedy));
  }

  void reportTo(Problems problems) {
    problems.add(problem.location(), problem.code(), problem.description(), problem.remedy());
  }
}
