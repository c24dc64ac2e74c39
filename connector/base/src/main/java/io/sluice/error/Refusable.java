package io.sluice.error;

import org.jspecify.annotations.Nullable;

/** Work on one target, whose errors name that target. */
public interface Refusable {
  Refusals refusals();

  /** The problem is a clause with no full stop; the remedy is a sentence. */
  default PipelineException refusal(ErrorCode code, String problem, String remedy) {
    return refusals().of(code, problem, remedy);
  }

  default PipelineException refusal(
      ErrorCode code, String problem, String remedy, @Nullable Throwable cause) {
    return refusals().of(code, problem, remedy, cause);
  }
}
