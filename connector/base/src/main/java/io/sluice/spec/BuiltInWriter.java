package io.sluice.spec;

import java.util.Optional;
import java.util.stream.Stream;

/** A custom writer that a front end adds and the runner implements. */
public enum BuiltInWriter {
  /** Takes the rows of a node whose rules must be counted, but which stores nothing. */
  DISCARD("Discard"),
  /** Takes rejected rows to a dead-letter table. */
  DEAD_LETTERS("DeadLetters$Rejected"),
  /** Takes fixed dead letters to that table's outbox. */
  OUTBOX("DeadLetters$Outbox"),
  /** Calls a function of the definition, whose name follows the id. */
  FUNCTION;

  /** The argument in which the runner tells the connector its class for the writer. */
  public static final String CLASS_ARGUMENT = "class";

  private final String id;

  BuiltInWriter(String name) {
    this.id = "io.sluice.run." + name;
  }

  BuiltInWriter() {
    this.id = "function ";
  }

  /**
   * Its value of {@code custom_writer}. No class is looked up by it, and it must never change: the
   * run state, checkpoints' folders, quarantines and the event log know the sink by it.
   */
  public String id() {
    return id;
  }

  public static Optional<BuiltInWriter> withId(String id) {
    return Stream.of(values())
        .filter(writer -> writer == FUNCTION ? id.startsWith(writer.id) : writer.id.equals(id))
        .findFirst();
  }
}
