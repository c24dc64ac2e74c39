package io.sluice.frontend.dlt;

import io.sluice.error.Location;
import java.util.List;
import java.util.Locale;

/**
 * A table or view of a SQL pipeline. Its rows come from its {@link DltFlow}s.
 *
 * @param name as USE completes it; a private one has one part
 */
record DltDataset(
    Kind kind,
    List<String> name,
    boolean isPrivate,
    Location location,
    DltDeclaration declaration) {
  /** The schema in which private tables are stored. */
  private static final String PRIVATE = "_private";

  enum Kind {
    STREAMING_TABLE,
    MATERIALIZED_VIEW,
    TEMPORARY_VIEW,
    VIEW,
    /** Flows feed it, and nothing reads it. */
    SINK;

    String label() {
      return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
  }

  String nodeName() {
    return String.join(".", name);
  }

  /** The name by which native SQL reads it. */
  List<String> storedName() {
    return isPrivate && kind != Kind.TEMPORARY_VIEW ? List.of(PRIVATE, name.get(0)) : name;
  }

  @Override
  public String toString() {
    return "%s '%s'".formatted(kind.label(), nodeName());
  }
}
