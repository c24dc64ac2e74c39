package io.sluice.definition.python;

import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.error.ErrorCode;
import io.sluice.error.Location;

/** An exception of the user's code. Its remedy ends with the traceback of their own frames. */
public record PythonFailure(Location location, ErrorCode code, String problem, String remedy) {
  /** Takes what {@code failures.py} describes. */
  public static PythonFailure of(JsonNode failure, Location otherwise) {
    String trace = failure.path("trace").asText();
    String problem = failure.path("problem").asText().strip().replaceFirst("\\.$", "");
    return new PythonFailure(
        failure.hasNonNull("at") ? locationOf(failure) : otherwise,
        ErrorCode.valueOf(failure.path("code").asText(ErrorCode.PYTHON_FAILED.name())),
        problem,
        failure.path("remedy").asText() + (trace.isEmpty() ? "" : "\n" + trace));
  }

  /** Of anything that Python describes with the key {@code at}. */
  public static Location locationOf(JsonNode owner) {
    return new Location(owner.at("/at/file").asText(), owner.at("/at/line").asInt());
  }
}
