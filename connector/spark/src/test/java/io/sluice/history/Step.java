package io.sluice.history;

import java.util.List;
import java.util.Optional;

/** One thing that happens to a table. */
sealed interface Step {
  enum Kind {
    APPEND,
    /** Replaces the rows with even ids. */
    REPLACE_WHERE,
    OVERWRITE,
    FULL_REFRESH,
    RESET,
    MERGE,
    /** A merge with refresh=full. */
    FULL_MERGE;

    boolean merges() {
      return this == MERGE || this == FULL_MERGE;
    }

    boolean forgetsTransactions() {
      return this == FULL_REFRESH || this == FULL_MERGE || this == RESET;
    }

    boolean clears() {
      return this == OVERWRITE || forgetsTransactions();
    }
  }

  /** An input row. No two have one serial, unless the same event is sent again. */
  record Item(int id, int seq, int serial, Integer qty, boolean deletes) {
    @Override
    public String toString() {
      return "%d@%d#%d=%s".formatted(id, seq, serial, deletes ? "delete" : qty);
    }
  }

  record Transaction(String application, int version) {}

  /** The input has the columns extra1 up to this many extras. */
  record Write(
      Kind kind, String writer, Optional<Transaction> transaction, int extras, List<Item> items)
      implements Step {}

  /** Plain Delta deletes every writer's rows whose id leaves this remainder by 4. */
  record Delete(int remainder) implements Step {}

  record AddColumn(int number) implements Step {}

  /** Adds a CHECK constraint against this quantity, or drops it. */
  record Constrain(Optional<Integer> forbidden) implements Step {}

  /**
   * A statement of plain Delta that must change no row.
   *
   * @param endsRestores whether it deletes earlier versions' files, or adds a table feature
   */
  record Upkeep(String sql, boolean onQuarantine, boolean endsRestores) implements Step {}

  /** Goes back to one of the earlier versions. */
  record Restore(int choice) implements Step {}

  /** The history goes on in a shallow clone. */
  record Clone() implements Step {}

  /** Delta's default VACUUM, after every file has become older than the retention. */
  record VacuumAgedFiles() implements Step {}

  /** Independent writes that run at the same time, beside an append by plain Delta. */
  record Together(List<Write> writes, Write plain) implements Step {}
}
