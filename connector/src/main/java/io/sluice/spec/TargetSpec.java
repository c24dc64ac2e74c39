package io.sluice.spec;

import io.sluice.error.Refusals;
import java.util.Map;
import java.util.Optional;

/**
 * One Delta table that a sink writes, and how its files and definition should look.
 *
 * @param fileOptions options of the Parquet writer
 * @param storageOptions Hadoop file system settings, which may hold credentials
 */
public record TargetSpec(
    String path,
    Layout layout,
    Optional<String> schemaDefinition,
    Optional<Boolean> mergeSchema,
    Optional<String> comment,
    Map<String, String> properties,
    Map<String, String> columnComments,
    Map<String, String> fileOptions,
    Map<String, String> storageOptions,
    Optional<Boolean> optimizeWrite) {

  public boolean addsColumns() {
    return mergeSchema.or(SinkOptions.MERGE_SCHEMA::defaultValue).orElseThrow();
  }

  public Refusals refusals() {
    return new Refusals(path);
  }

  @Override
  public String toString() {
    return refusals().target();
  }
}
