package io.sluice.spec;

import java.util.Map;
import java.util.Optional;

/**
 * Plain files.
 *
 * @param path an absolute glob pattern
 * @param format Spark's name for it
 * @param options the reader's, under lower-case keys unless they are file system settings
 * @param schema DDL or Spark's schema JSON
 */
public record FileSource(
    String path, String format, Map<String, String> options, Optional<String> schema)
    implements SourceSpec.Origin {
  public FileSource {
    options = Map.copyOf(options);
  }

  /** Leaves out the path and the options, which may hold credentials. */
  @Override
  public String toString() {
    return format + " source";
  }
}
