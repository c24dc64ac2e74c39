package io.sluice.error;

import java.util.List;
import java.util.stream.Collectors;

/** Everything that is wrong with a pipeline's definition. The message has one problem a line. */
public final class DefinitionException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final transient List<Problem> problems;

  public DefinitionException(List<Problem> problems) {
    super(problems.stream().map(Problem::toString).collect(Collectors.joining("\n")));
    this.problems = List.copyOf(problems);
  }

  /** By file, then by line. */
  public List<Problem> problems() {
    return problems;
  }

  /**
   * One error.
   *
   * @param line counts from 1; 0 stands for the file as a whole
   * @param description a clause with no full stop
   * @param remedy a sentence
   */
  public record Problem(String file, int line, ErrorCode code, String description, String remedy) {
    @Override
    public String toString() {
      return "%s: [%s] %s. %s"
          .formatted(line == 0 ? file : file + ":" + line, code, description, remedy);
    }
  }
}
