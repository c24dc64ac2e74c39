package io.sluice.report;

import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.error.ErrorCode;
import io.sluice.run.event.LoggedFailure;
import java.util.Optional;
import org.apache.commons.lang3.Strings;

/**
 * One failure in a run. Its problem may quote a row.
 *
 * @param location the definition's file and line, where they are known
 * @param wasRetried the node was tried again afterwards
 */
public record RunError(
    String code, String problem, String remedy, Optional<String> location, boolean wasRetried) {

  static RunError of(LoggedFailure failure, JsonNode details, boolean willBeRetried) {
    String remedy = details.path("remedy").asText();
    String text = Strings.CS.removeStart(failure.message(), "[" + failure.code() + "] ");
    return new RunError(
        failure.code(),
        Strings.CS.removeEnd(text, remedy).strip(),
        remedy,
        willBeRetried ? Optional.empty() : Optional.ofNullable(details.path("remark").textValue()),
        willBeRetried);
  }

  RunError retried() {
    return new RunError(code, problem, remedy, location, true);
  }

  /** Whether it is that rule's verdict. */
  boolean isOfRule(String rule) {
    return code.equals(ErrorCode.EXPECTATION_FAILED.name())
        && problem.contains(": rule '" + rule + "' (");
  }
}
