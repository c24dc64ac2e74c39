package io.sluice.load;

import io.sluice.error.ErrorCode;
import io.sluice.spec.Location;
import java.util.List;
import java.util.stream.Collectors;

/** Everything that is wrong with a pipeline's definition. The message has one problem a line. */
public final class DefinitionException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final transient List<Problem> problems;

  DefinitionException(List<Problem> problems) {
    super(problems.stream().map(Problem::toString).collect(Collectors.joining("\n")));
    this.problems = List.copyOf(problems);
  }

  /** By file, then by line. */
  public List<Problem> problems() {
    return problems;
  }

  /** The description is a clause with no full stop; the remedy is a sentence. */
  public record Problem(Location location, ErrorCode code, String description, String remedy) {
    @Override
    public String toString() {
      return "%s: [%s] %s. %s".formatted(location, code, description, remedy);
    }
  }
}
