package io.sluice.spec;

import java.util.Optional;

/** Which of a table's rows a write owns. */
public sealed interface Sharing {
  /** What tells this writer from the table's others; empty if there are none. */
  default Optional<String> name() {
    if (this instanceof ByPredicate byPredicate) {
      return byPredicate.writerId().or(() -> Optional.of(byPredicate.predicate()));
    }
    return this instanceof ByColumn byColumn ? byColumn.writerId() : Optional.empty();
  }

  /** All of them. */
  record Unshared() implements Sharing {}

  /** Those whose writer column holds the id. With no column named, the table's is used. */
  record ByColumn(Optional<String> writerId, Optional<String> column) implements Sharing {
    public static final String DEFAULT_COLUMN = "_pipeline_writer";
  }

  /** Those for which a SQL predicate is TRUE. With no id, the predicate is the identity. */
  record ByPredicate(Optional<String> writerId, String predicate) implements Sharing {}
}
