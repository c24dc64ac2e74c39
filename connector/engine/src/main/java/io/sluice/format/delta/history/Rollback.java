package io.sluice.format.delta.history;

import java.util.Optional;

/** A commit after which a table's rows no longer follow from the commits before it. */
public sealed interface Rollback {
  /**
   * A RESTORE.
   *
   * @param version that it went back to; empty if it named a time that the log no longer reaches
   */
  record Restore(Optional<Long> version) implements Rollback {}

  /**
   * A CLONE of a Delta table.
   *
   * @param source as Delta logs it: a catalog's name, or a path in backticks
   * @param version of the source
   * @param bytes the size of that version's files
   */
  record Clone(String source, long version, long bytes) implements Rollback {}

  /** The rows were replaced by ones that have no earlier history. */
  record Replacement() implements Rollback {}
}
