package io.sluice.catalog;

import io.sluice.catalyst.Catalogs;
import io.sluice.spec.TargetSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;

/** A command on a catalog's table, from SQL or from a DataFrame writer. */
public sealed interface Statement {

  /** Which rows a write replaces. */
  enum Replaces {
    NOTHING,
    MATCHING,
    PARTITIONS,
    EVERYTHING
  }

  /** What a definition does about a table that exists, or does not. */
  enum Existing {
    REFUSE,
    KEEP,
    REQUIRE,
    REPLACE
  }

  /** A whole condition on the table's columns. The text is for history and errors. */
  record Condition(Column column, String text) {}

  /**
   * Adds rows.
   *
   * @param table empty for a plain Delta table
   * @param columns those that the statement's positions refer to
   * @param where present if it replaces the matching rows
   */
  record Insert(
      TargetSpec target,
      Optional<GovernedTable> table,
      StructType columns,
      Map<String, String> options,
      boolean isByName,
      boolean isSql,
      Replaces replaces,
      Optional<Condition> where)
      implements Statement {}

  /** Removes the rows for which a condition is TRUE. */
  record Delete(GovernedTable table, Map<String, String> options, Condition where)
      implements Statement {}

  /** Removes every row. */
  record Truncate(TargetSpec target) implements Statement {}

  /**
   * {@code CREATE} or {@code REPLACE}.
   *
   * @param columns with Delta's metadata for generated and identity columns; empty if a query gives
   *     them
   * @param options those of SQL's {@code OPTIONS}, or of the DataFrame writer
   */
  record Define(
      Catalogs.Name name,
      Existing existing,
      Optional<StructType> columns,
      List<Transform> layout,
      Map<String, String> properties,
      Map<String, String> options,
      Optional<String> location,
      Optional<String> comment,
      boolean isSql)
      implements Statement {}
}
