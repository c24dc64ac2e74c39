package io.sluice.bridge;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan$;
import scala.PartialFunction;
import scala.runtime.AbstractPartialFunction;

/** Small operations on logical plans that read the same in every Spark 4. */
final class Plans {
  private Plans() {}

  /** Analyzes the plan. */
  static Dataset<Row> frame(SparkSession session, LogicalPlan plan) {
    return org.apache.spark.sql.classic.Dataset$.MODULE$.ofRows(Sessions.classic(session), plan);
  }

  static LogicalPlan of(Dataset<Row> frame) {
    return frame.queryExecution().analyzed();
  }

  /** Spark Connect finds the columns of a client's frame by a tag on the node that it made. */
  static LogicalPlan inPlaceOf(LogicalPlan node, Dataset<Row> frame) {
    LogicalPlan plan = of(frame);
    scala.Option<Object> id = node.getTagValue(LogicalPlan$.MODULE$.PLAN_ID_TAG());
    if (id.isDefined()) {
      plan.setTagValue(LogicalPlan$.MODULE$.PLAN_ID_TAG(), id.get());
    }
    return plan;
  }

  /** For Spark's tree transformations; the function returns a node that it leaves alone. */
  static <T> PartialFunction<T, T> everyNode(UnaryOperator<T> change) {
    return new AbstractPartialFunction<>() {
      @Override
      public boolean isDefinedAt(T node) {
        return true;
      }

      @Override
      public T apply(T node) {
        return change.apply(node);
      }
    };
  }

  /** A copy with another first field. Nodes gain further fields from one Spark to the next. */
  static LogicalPlan withFirstField(LogicalPlan node, Object value) {
    Object[] fields = new Object[node.productArity()];
    Arrays.setAll(fields, index -> index == 0 ? value : node.productElement(index));
    return node.makeCopy(fields);
  }

  /** A copy with other values in the fields of these names. */
  static LogicalPlan with(LogicalPlan node, Map<String, ?> changes) {
    Object[] fields = new Object[node.productArity()];
    Arrays.setAll(
        fields,
        index ->
            changes.containsKey(node.productElementName(index))
                ? changes.get(node.productElementName(index))
                : node.productElement(index));
    return node.makeCopy(fields);
  }

  /** A node's children, and the plans of its subqueries. */
  static List<LogicalPlan> inputs(LogicalPlan node) {
    List<LogicalPlan> inputs = Scala.list(node.children());
    inputs.addAll(Scala.list(node.subqueries()));
    return inputs;
  }
}
