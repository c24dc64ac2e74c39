package io.sluice.load;

import io.sluice.spec.ExternalSource;
import java.util.List;
import java.util.Optional;

/** Reads a source that is neither files, nor a Delta table, nor a node. */
record ExternalSourceParser(LoadContext context) {
  /** The keys that only such sources have. */
  static final List<String> KEYS = List.of();

  /** Asked first, before a source is taken for files, a table, a node or a query. */
  static boolean isMeant(Fields source) {
    return false;
  }

  Optional<ExternalSource> parse(Fields source, ReaderSettings settings, boolean isStream) {
    return Optional.empty();
  }
}
