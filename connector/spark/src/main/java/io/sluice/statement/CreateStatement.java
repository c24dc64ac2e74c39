package io.sluice.statement;

import io.sluice.catalyst.Catalogs;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;

/**
 * {@code CREATE} or {@code REPLACE}, from SQL or from a DataFrame writer.
 *
 * @param columns with Delta's metadata for generated and identity columns; empty if a query gives
 *     them
 * @param options those of SQL's {@code OPTIONS}, or of the DataFrame writer
 */
public record CreateStatement(
    Catalogs.Name name,
    Existing existing,
    Optional<StructType> columns,
    List<Transform> layout,
    Map<String, String> properties,
    Map<String, String> options,
    Optional<String> location,
    Optional<String> comment,
    boolean isSql) {
  /** What it does about a table that exists, or does not. */
  public enum Existing {
    REFUSE,
    KEEP,
    REQUIRE,
    REPLACE
  }
}
