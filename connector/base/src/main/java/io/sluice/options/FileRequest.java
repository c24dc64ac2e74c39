package io.sluice.options;

import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The files that a pipeline's source or an application asks for.
 *
 * @param path an absolute glob pattern
 * @param options checked, and under lower-case keys unless they are file system settings
 * @param schema DDL or Spark's schema JSON
 * @param isIncremental declared as a stream; it has the same columns when it is read as a batch
 * @param keptNames columns that are not to be renamed for Delta
 */
public record FileRequest(
    String path,
    String format,
    Map<String, String> options,
    Optional<String> schema,
    boolean isIncremental,
    Set<String> keptNames) {
  /** Leaves out the path and the options, which may hold credentials. */
  @Override
  public String toString() {
    return format + " files";
  }
}
