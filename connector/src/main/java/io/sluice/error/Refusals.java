package io.sluice.error;

import java.io.Serializable;
import java.util.Objects;
import java.util.regex.Pattern;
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
    target = PASSWORD.matcher(target).replaceFirst("$1:***@");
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

  /** Another library's message as one short clause, without the plan that Spark appends. */
  public static String reason(Throwable failure) {
    String message = Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    String line = message.strip().lines().findFirst().orElse(failure.toString());
    line = line.replaceFirst("\\s*SQLSTATE: .*", "").replaceFirst("[.;:\\s]+$", "");
    return line.length() > LONGEST_REASON ? line.substring(0, LONGEST_REASON) + "..." : line;
  }
}
