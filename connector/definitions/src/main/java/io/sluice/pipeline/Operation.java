package io.sluice.pipeline;

import io.sluice.expr.sql.SortKey;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

/**
 * What a DataFrame method does, whichever API it was written for. Expressions are Spark SQL; a
 * "name" is that of a top-level column, with no quotes. An empty subset means every column.
 */
public sealed interface Operation {
  /** A computed column. Without a name, Spark gives it one. */
  record Output(String sql, Optional<String> name) {}

  record Select(List<Output> columns) implements Operation {}

  /** Each is named, and computed from the columns as they were before any of them. */
  record WithColumns(List<Output> columns) implements Operation {}

  record Filter(String condition, boolean hasWindow) implements Operation {}

  /** A strict one refuses a name that the frame lacks. */
  record Drop(List<String> names, boolean isStrict) implements Operation {}

  /** Narwhals renames all at once and refuses an unknown name; Spark goes one by one. */
  record Rename(Map<String, String> names, boolean isAtOnce) implements Operation {}

  record RenameAll(List<String> names) implements Operation {}

  record Sort(List<SortKey> keys, boolean withinPartitions) implements Operation {}

  /** At most so many rows, in the order of the keys if there are any. */
  record Limit(int rows, List<SortKey> order) implements Operation {}

  record Offset(int rows) implements Operation {}

  /** Keeps any one row of each key. */
  record Distinct(List<String> subset, boolean withinWatermark) implements Operation {}

  /** Keeps the first row of each key; with no order, the rows whose key is not repeated. */
  record Unique(List<String> subset, List<SortKey> order) implements Operation {}

  /** Numbers each partition's rows from 0, and may keep only its first ones. */
  record RowIndex(
      Optional<String> name,
      boolean isFirstColumn,
      List<String> partitionSql,
      List<SortKey> order,
      OptionalInt rowsToKeep)
      implements Operation {}

  /** Narwhals' {@code drop_nulls}, for which NaN is a value. */
  record DropNulls(List<String> subset) implements Operation {}

  /** Spark's {@code dropna}: a row needs so many values, by default all. */
  record DropMissing(List<String> subset, OptionalInt fewestValues) implements Operation {}

  /** A value is a Long, Double, Boolean or String, and fills the columns of its kind. */
  record Fill(Object value, List<String> subset) implements Operation {}

  record FillColumns(Map<String, Object> values) implements Operation {}

  /** Spark's join: on columns that both sides have, or on a condition. */
  record Join(Step.Input other, String how, List<String> using, Optional<String> condition)
      implements Operation {}

  /** Narwhals' join: a right column whose name is taken gets the suffix. */
  record KeyJoin(
      Step.Input other, String how, List<String> leftKeys, List<String> rightKeys, String suffix)
      implements Operation {}

  record Combine(Combination how, List<Step.Input> others) implements Operation {}

  /** The ways to combine frames of the same columns. */
  enum Combination {
    UNION,
    UNION_BY_NAME,
    UNION_OF_ALL_COLUMNS,
    INTERSECT,
    INTERSECT_ALL,
    EXCEPT,
    EXCEPT_ALL
  }

  record Aggregate(
      Grouping grouping, List<Output> keys, List<Output> results, boolean dropsNullKeys)
      implements Operation {}

  /** Which groups the keys make. */
  enum Grouping {
    PLAIN,
    ROLLUP,
    CUBE
  }

  record Watermark(String name, String delay) implements Operation {}

  /** One row for each item of a list; an empty or missing list gives one with NULL. */
  record Explode(String name) implements Operation {}

  /** With no values, all columns but the ids. */
  record Unpivot(List<String> ids, List<String> values, String variableName, String valueName)
      implements Operation {}

  record Repartition(OptionalInt partitions, List<Output> keys) implements Operation {}

  record Coalesce(int partitions) implements Operation {}

  record Sample(double fraction, boolean withReplacement, OptionalLong seed) implements Operation {}

  record Alias(String name) implements Operation {}
}
