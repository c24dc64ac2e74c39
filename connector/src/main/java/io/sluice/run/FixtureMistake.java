package io.sluice.run;

import io.sluice.error.DefinitionException;
import io.sluice.error.ErrorCode;
import io.sluice.spec.Location;

/** The fixture cannot be run as it is written. No expected error is met by it. */
final class FixtureMistake extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** The description is a clause with no full stop; the remedy is a sentence. */
  FixtureMistake(Location location, ErrorCode code, String description, String remedy) {
    super(
        new DefinitionException.Problem(location.file(), location.line(), code, description, remedy)
            .toString());
  }
}
