package io.sluice.error;

import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * Builds the errors of one target, so that each of them names it.
 *
 * @param action what cannot be done to the target, such as "write to"
 */
public record Refusals(String action, String target) implements Serializable {
  private static final Pattern PASSWORD = Pattern.compile("(://[^/:@]*):[^@]*@");
  private static final int LONGEST_REASON = 600;

  /** A password inside the location is never shown. */
  public Refusals {
    target = withoutPassword(target);
  }

  public Refusals(String target) {
    this("write to", target);
  }

  public static Refusals reading(String target) {
    return new Refusals("read", target);
  }

  /** The problem is a clause with no full stop; the remedy is a sentence. */
  public PipelineException of(ErrorCode code, String problem, String remedy) {
    return of(code, problem, remedy, null);
  }

  public PipelineException of(
      ErrorCode code, String problem, String remedy, @Nullable Throwable cause) {
    return new PipelineException(
        code, "Cannot %s '%s': %s.".formatted(action, target, problem), remedy, cause);
  }

  /** For a file on this machine, whose failure is shown as Java words it. */
  public static PipelineException ofFile(
      String action, Path file, Exception failure, String remedy) {
    return new Refusals(action, file.toString())
        .of(ErrorCode.STORAGE_FAILED, failure.toString(), remedy, failure);
  }

  /** For a failure of the file system. */
  public PipelineException ofStorage(Throwable failure) {
    Throwable cause = storageCause(failure).orElse(failure);
    return of(
        ErrorCode.STORAGE_FAILED,
        cause.getClass().getSimpleName() + ": " + withoutPassword(reason(cause)),
        "Check the path, its permissions and the free space.",
        failure);
  }

  /** Sluice's error for a failure that storage is behind. Any other is thrown as it is. */
  public RuntimeException explain(Throwable failure) {
    if (!(failure instanceof PipelineException) && storageCause(failure).isPresent()) {
      return ofStorage(failure);
    }
    return ExceptionUtils.asRuntimeException(failure);
  }

  /**
   * What the file system threw. Spark and Delta wrap that in many ways, and Hadoop wraps a full
   * local disk in an FSError, which is no Exception.
   */
  public static Optional<Throwable> storageCause(Throwable failure) {
    return Optional.ofNullable(ExceptionUtils.throwableOfType(failure, IOException.class));
  }

  /**
   * Another library's message as one short clause: without the plan that Spark appends, and with
   * what the file system said.
   */
  public static String reason(Throwable failure) {
    String outer = clause(failure);
    return storageCause(failure)
        .map(cause -> clause(ExceptionUtils.getRootCause(cause)))
        .filter(inner -> !outer.contains(inner))
        .map(inner -> outer + ": " + withoutPassword(inner))
        .orElse(outer);
  }

  private static String withoutPassword(String text) {
    return PASSWORD.matcher(text).replaceAll("$1:***@");
  }

  private static String clause(Throwable failure) {
    String message =
        TaskSecrets.hide(Objects.requireNonNullElse(failure.getMessage(), failure.toString()));
    String line = message.strip().lines().findFirst().orElse(failure.toString());
    line = StringUtils.stripEnd(StringUtils.substringBefore(line, "SQLSTATE: "), ".;: \t");
    return line.length() > LONGEST_REASON ? line.substring(0, LONGEST_REASON) + "..." : line;
  }
}
