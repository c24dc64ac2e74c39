package io.sluice.pipeline;

import io.sluice.error.Location;
import java.util.List;

/** A step that a front end adds and the runner implements. No definition can name one. */
public sealed interface BuiltInStep extends Step {
  @Override
  default List<Input> inputs() {
    return List.of(new Previous());
  }

  @Override
  default String description() {
    return "built-in";
  }

  /** Keeps the required columns, and those of the optional ones that the rows have. */
  record KeepColumns(Location location, List<String> required, List<String> optional)
      implements BuiltInStep {}

  /**
   * Gives the dead letters that someone has fixed, in the columns of its input.
   *
   * @param folder of the dead-letter table, below the warehouse
   */
  record ReadFixes(Location location, String folder, String sourceTable) implements BuiltInStep {}

  /** Adds the rows of that table's outbox to its input. */
  record AddRecycled(Location location, String folder, String sourceTable) implements BuiltInStep {}
}
