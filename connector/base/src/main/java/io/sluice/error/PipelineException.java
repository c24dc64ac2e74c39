package io.sluice.error;

import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** A refusal or failure that says what happened, where, and how to get past it. */
public final class PipelineException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final ErrorCode code;
  private final String problem;
  private final String remedy;

  public PipelineException(ErrorCode code, String problem, String remedy) {
    this(code, problem, remedy, null);
  }

  public PipelineException(
      ErrorCode code, String problem, String remedy, @Nullable Throwable cause) {
    super(
        "[" + code + "] " + TaskSecrets.hide(problem) + " " + TaskSecrets.hide(remedy),
        TaskSecrets.hide(cause));
    this.code = code;
    this.problem = TaskSecrets.hide(problem);
    this.remedy = TaskSecrets.hide(remedy);
  }

  public ErrorCode code() {
    return code;
  }

  /** What went wrong, and where. */
  public String problem() {
    return problem;
  }

  /** What the user can do about it. */
  public String remedy() {
    return remedy;
  }

  /** The outermost such exception among the causes: Spark wraps what a task throws. */
  public static Optional<PipelineException> find(Throwable failure) {
    return Optional.ofNullable(ExceptionUtils.throwableOfType(failure, PipelineException.class));
  }
}
