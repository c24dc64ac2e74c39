package io.sluice.catalyst;

import java.util.function.Function;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.analysis.UnresolvedFunction;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.classic.ExpressionUtils;

/** Finds calls of registered Python functions. Only Spark's own operators can make those. */
public final class PythonCalls {
  private static final String SOURCE = "python_udf";

  private PythonCalls() {}

  /** The condition with a column in place of each outermost call. The function names it. */
  public static Column replaced(
      SparkSession session, Column condition, Function<Expression, String> naming) {
    Expression whole = Sessions.classic(session).expression(condition);
    if (!whole.exists(part -> isCall(session, part))) {
      return condition;
    }
    return ExpressionUtils.column(
        whole.transformDown(
            Plans.<Expression>everyNode(
                part ->
                    isCall(session, part)
                        ? UnresolvedAttribute.quoted(naming.apply(part))
                        : part)));
  }

  private static boolean isCall(SparkSession session, Expression part) {
    if (!(part instanceof UnresolvedFunction call) || call.nameParts().size() != 1) {
      return false;
    }
    scala.Option<ExpressionInfo> known =
        Sessions.classic(session)
            .sessionState()
            .catalog()
            .lookupBuiltinOrTempFunction(call.nameParts().head());
    return known.isDefined() && SOURCE.equals(known.get().getSource());
  }
}
