package io.sluice.view;

import io.sluice.catalyst.Plans;
import io.sluice.interop.Scala;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;

/**
 * A read that a view makes anew each time, since its plan depends on the table's columns and
 * owners. The note rides on the plan's top node, and changes nothing about the plan.
 *
 * @param source names it in errors
 * @param columns those that it gave
 */
public record RepeatableRead(
    String source, List<String> columns, Function<SparkSession, Dataset<Row>> again) {
  private static final TreeNodeTag<RepeatableRead> TAG = new TreeNodeTag<>("sluice.read");

  public static Dataset<Row> run(
      SparkSession session, String source, Function<SparkSession, Dataset<Row>> read) {
    Dataset<Row> rows = read.apply(session);
    Plans.of(rows).setTagValue(TAG, new RepeatableRead(source, List.of(rows.columns()), read));
    return rows;
  }

  /** Empty also if Spark has added a hidden column, such as {@code _metadata}, to the node. */
  static Optional<RepeatableRead> at(LogicalPlan node) {
    return Scala.optional(node.getTagValue(TAG))
        .filter(read -> read.columns().equals(List.of(node.schema().fieldNames())));
  }
}
