package io.sluice.spec;

import java.util.List;

/**
 * A transformer step. The result of its last statement is its output.
 *
 * @param statements SQL in which each input is a view named by its {@link Input#placeholder()}
 */
public record SqlStep(Location location, List<String> statements, List<Input> inputs) {
  public SqlStep {
    statements = List.copyOf(statements);
    inputs = List.copyOf(inputs);
  }

  /** A frame that the SQL mentions. */
  public sealed interface Input {
    /** As the user writes it. Views take this name, so Spark's errors speak the user's words. */
    String placeholder();
  }

  /** The previous step's output; at first, the first source. */
  public record Previous() implements Input {
    @Override
    public String placeholder() {
      return "{df}";
    }
  }

  /** One of the node's sources. */
  public record Source(String name) implements Input {
    @Override
    public String placeholder() {
      return "{sources." + name + "}";
    }
  }

  /** Another node's output. */
  public record Node(String name) implements Input {
    @Override
    public String placeholder() {
      return "{nodes." + name + "}";
    }
  }
}
