package io.sluice.pipeline;

import io.sluice.options.FileRequest;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Plain files.
 *
 * @param path an absolute glob pattern
 * @param format Spark's name for it
 * @param options the reader's, under lower-case keys unless they are file system settings
 * @param schema DDL or Spark's schema JSON
 * @param isIncremental declared as a stream; it has the same columns when it is read as a batch
 * @param keptNames columns that the source itself renames or drops, as the user spelt them
 */
public record FileSource(
    String path,
    String format,
    Map<String, String> options,
    Optional<String> schema,
    boolean isIncremental,
    Set<String> keptNames)
    implements SourceSpec.Origin {
  public FileSource {
    options = Map.copyOf(options);
    keptNames = Set.copyOf(keptNames);
  }

  public FileRequest request() {
    return new FileRequest(path, format, options, schema, isIncremental, keptNames);
  }

  /** Leaves out the path and the options, which may hold credentials. */
  @Override
  public String toString() {
    return format + " source";
  }
}
