package io.sluice.catalyst;

import io.sluice.error.Refusals;
import io.sluice.interop.Scala;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.types.StructType;

/** Conditions over all rows of a frame, evaluated by Spark. */
public final class AggregateProgram {
  private AggregateProgram() {}

  /**
   * The columns that a condition reads.
   *
   * @throws IllegalArgumentException with the reason, unless it gives one boolean for a whole frame
   */
  public static List<String> columnsOf(SparkSession session, StructType schema, Column condition) {
    Dataset<Row> empty = session.createDataFrame(List.<Row>of(), schema.asNullable());
    LogicalPlan plan;
    try {
      plan = empty.groupBy().agg(condition).queryExecution().analyzed();
    } catch (Exception invalid) { // Scala does not declare AnalysisException.
      throw new IllegalArgumentException(Refusals.reason(invalid), invalid);
    }
    if (!(plan instanceof Aggregate) || aggregatesOf(plan).isEmpty()) {
      throw new IllegalArgumentException("it is not made of aggregates such as count(*)");
    }
    RowCompiler.requireBoolean(plan);
    return Scala.list(plan.references().toSeq()).stream().map(NamedExpression::name).toList();
  }

  /** The values that went into a condition, such as {@code count(1) = 3}. It runs a job. */
  public static String explain(Dataset<Row> rows, Column condition) {
    List<Expression> parts =
        aggregatesOf(rows.groupBy().agg(condition).queryExecution().analyzed());
    Dataset<Row> values =
        rows.select(parts.stream().map(ExpressionUtils::column).toArray(Column[]::new));
    Row row = values.first();
    return IntStream.range(0, parts.size())
        .mapToObj(
            index ->
                values.columns()[index]
                    + " is "
                    + StringUtils.abbreviate(Objects.toString(row.get(index), "NULL"), 80))
        .distinct()
        .collect(Collectors.joining(", "));
  }

  private static List<Expression> aggregatesOf(LogicalPlan plan) {
    return Scala.list(plan.expressions()).stream()
        .flatMap(column -> Scala.list(column.<Expression>map(part -> part)).stream())
        .filter(AggregateExpression.class::isInstance)
        .toList();
  }
}
