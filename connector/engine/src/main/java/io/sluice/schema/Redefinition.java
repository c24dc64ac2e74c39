package io.sluice.schema;

import java.util.Map;
import java.util.Optional;

/**
 * What a write may do to a table's definition.
 *
 * @param leadingColumn an offered column that comes first if it is new
 * @param properties Sluice's own, to set beside the user's
 */
public record Redefinition(
    Policy policy, Optional<String> leadingColumn, Map<String, String> properties) {

  /** How the input's schema relates to the table's. */
  public enum Policy {
    /** Keep the schema and layout, and add new columns. */
    EVOLVE,
    /** As {@link #REPLACE}, but keep the partitioning unless the write names a layout. */
    OVERWRITE,
    /** Take the input's schema and layout. A column that stays the same keeps its constraints. */
    REPLACE,
    /** Take the input's schema and layout, and keep nothing of the old columns. */
    REPLACE_WHOLLY,
    /** The same, and keep neither the comment nor the properties that users set. */
    DEFINE
  }
}
