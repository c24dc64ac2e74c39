package io.sluice.run.step;

import io.sluice.catalyst.Dialect;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.expr.sql.SortKey;
import io.sluice.pipeline.Operation;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.expressions.WindowSpec;
import org.apache.spark.sql.functions;

/** The DataFrame methods that choose or order a frame's rows. */
record RowChoices(Dataset<Row> rows) {
  private static final String SCRATCH = "__sluice_scratch";

  Dataset<Row> apply(Operation operation) {
    if (operation instanceof Operation.Filter filter) {
      Column condition = Dialect.column(filter.condition());
      return filter.hasWindow() ? whereWindow(condition) : rows.where(condition);
    } else if (operation instanceof Operation.Sort sort) {
      return sort.withinPartitions()
          ? rows.sortWithinPartitions(order(sort.keys()))
          : rows.sort(order(sort.keys()));
    } else if (operation instanceof Operation.Limit limit) {
      return (limit.order().isEmpty() ? rows : rows.sort(order(limit.order()))).limit(limit.rows());
    } else if (operation instanceof Operation.Offset offset) {
      return rows.offset(offset.rows());
    } else if (operation instanceof Operation.Distinct distinct) {
      String[] keys = NamedColumns.orAll(rows, distinct.subset()).toArray(String[]::new);
      return distinct.withinWatermark()
          ? rows.dropDuplicatesWithinWatermark(keys)
          : rows.dropDuplicates(keys);
    } else if (operation instanceof Operation.Unique unique) {
      WindowSpec same =
          Window.partitionBy(NamedColumns.columns(NamedColumns.orAll(rows, unique.subset())));
      Column rank =
          unique.order().isEmpty()
              ? functions.count(functions.lit(1)).over(same)
              : functions.row_number().over(same.orderBy(order(unique.order())));
      return whereWindow(rank.equalTo(1));
    } else if (operation instanceof Operation.RowIndex index) {
      return numbered(index);
    } else if (operation instanceof Operation.DropNulls drop) {
      return rows.where(
          NamedColumns.orAll(rows, drop.subset()).stream()
              .map(name -> NamedColumns.column(name).isNotNull())
              .reduce(functions.lit(true), Column::and));
    } else if (operation instanceof Operation.DropMissing drop) {
      String[] names = NamedColumns.quoted(rows, drop.subset());
      return rows.na().drop(drop.fewestValues().orElse(names.length), names);
    }
    Operation.Sample sample = (Operation.Sample) operation;
    return sample.seed().isPresent()
        ? rows.sample(sample.withReplacement(), sample.fraction(), sample.seed().getAsLong())
        : rows.sample(sample.withReplacement(), sample.fraction());
  }

  private Dataset<Row> numbered(Operation.RowIndex index) {
    WindowSpec window =
        Window.partitionBy(
                index.partitionSql().stream().map(functions::expr).toArray(Column[]::new))
            .orderBy(order(index.order()));
    // The filter is on Spark's own number, which lets it keep only the first rows as it sorts.
    Dataset<Row> numbered = withWindow(functions.row_number().over(window));
    if (index.rowsToKeep().isPresent()) {
      numbered = numbered.where(functions.col(SCRATCH).leq(index.rowsToKeep().getAsInt()));
    }
    Column fromZero = functions.col(SCRATCH).minus(1L);
    if (index.name().isPresent()) {
      String name = index.name().get();
      numbered =
          index.isFirstColumn()
              ? numbered.select(fromZero.alias(name), functions.col("*"))
              : numbered.withColumn(name, fromZero);
    }
    return numbered.drop(SCRATCH);
  }

  /** SQL allows no window function in a WHERE. */
  private Dataset<Row> whereWindow(Column condition) {
    return withWindow(condition).where(functions.col(SCRATCH)).drop(SCRATCH);
  }

  private Dataset<Row> withWindow(Column value) {
    if (rows.isStreaming()) {
      throw new PipelineException(
          ErrorCode.QUERY_FAILED,
          "The step compares a row with all others, which a stream cannot do.",
          "Read the source as a batch, keep any row with drop_duplicates, or keep the latest with"
              + " merge_cdc_options.");
    }
    return rows.withColumn(SCRATCH, value);
  }

  private static Column[] order(List<SortKey> keys) {
    return keys.stream().map(RowChoices::ordered).toArray(Column[]::new);
  }

  private static Column ordered(SortKey key) {
    Column value = Dialect.column(key.sql());
    if (key.isDescending()) {
      return key.nullsLast() ? value.desc_nulls_last() : value.desc_nulls_first();
    }
    return key.nullsLast() ? value.asc_nulls_last() : value.asc_nulls_first();
  }
}
