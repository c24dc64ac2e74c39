package io.sluice.spec;

import java.util.Optional;

/** Which of a table's rows a write owns. */
public sealed interface Sharing {
  /** All of them. */
  record Unshared() implements Sharing {}

  /** Those whose writer column holds the id. With no column named, the table's is used. */
  record ByColumn(Optional<String> writerId, Optional<String> column) implements Sharing {}

  /** Those for which a SQL predicate is TRUE. With no id, the predicate is the identity. */
  record ByPredicate(Optional<String> writerId, String predicate) implements Sharing {}
}
