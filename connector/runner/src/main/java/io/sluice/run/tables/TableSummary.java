package io.sluice.run.tables;

import java.time.Instant;
import java.util.Locale;
import java.util.Optional;

/**
 * One table, folder or stored view of a pipeline; of a shared table, one writer's rows. What is not
 * known or does not apply is empty, and no text holds a secret.
 *
 * @param kind table, folder, quarantine or view
 * @param bytes of the files that hold its present rows
 * @param problem why it could not be read
 */
public record TableSummary(
    String name,
    String kind,
    Optional<String> writer,
    Optional<String> owner,
    State state,
    Optional<Long> rows,
    Optional<Long> bytes,
    Optional<Instant> lastChange,
    Optional<String> problem) {

  /** How it stands to the pipeline. */
  public enum State {
    ACTIVE,
    /** A node is to write it, and it does not exist. */
    MISSING,
    /** A node is to write it, and will take it over. */
    UNOWNED,
    /** A node is to write it, and will be refused. */
    FOREIGN,
    ORPHAN,
    UNREADABLE;

    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
