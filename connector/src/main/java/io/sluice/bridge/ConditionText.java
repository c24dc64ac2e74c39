package io.sluice.bridge;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.expressions.Between;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.types.StructType;

/** A condition as SQL that a later write can read: the clock and variables are their values. */
public record ConditionText(SparkSession session, String sql) {
  public static ConditionText of(SparkSession session, StructType columns, Column condition) {
    Expression named =
        Plans.of(session.createDataFrame(List.<Row>of(), columns).select(condition.as("holds")))
            .expressions()
            .head();
    // BETWEEN prints the arguments that it was parsed with, whatever becomes of them.
    Expression plain =
        named
            .children()
            .head()
            .transformUp(
                Plans.everyNode(
                    part -> part instanceof Between range ? range.replacement() : part));
    return new ConditionText(
        session, Sessions.whileActive(session, () -> folded(Expressions.byNames(plain)).sql()));
  }

  /** Empty if it does not fit these columns, or calls a function that the session lacks. */
  public Optional<Column> over(StructType columns) {
    try {
      Column condition = Expressions.parse(session, sql);
      new RowCompiler(session, columns).condition(condition);
      return Optional.of(condition);
    } catch (IllegalArgumentException unfit) {
      return Optional.empty();
    }
  }

  /** The constants beside which the column stands, as text. The SQL must parse. */
  public List<Column> constantsOf(String column) {
    List<Column> found = new ArrayList<>();
    collect(Sessions.classic(session).expression(Expressions.parse(session, sql)), column, found);
    return found;
  }

  private static void collect(Expression node, String column, List<Column> found) {
    for (Expression child : Scala.list(node.children())) {
      if (!(child instanceof Literal)) {
        collect(child, column, found);
      } else if (reads(node, column, true) && !reads(node, column, false)) {
        found.add(ExpressionUtils.column(child).cast("string"));
      }
    }
  }

  private static boolean reads(Expression node, String column, boolean itself) {
    return node.exists(
        part ->
            part instanceof UnresolvedAttribute read
                && read.nameParts().head().equalsIgnoreCase(column) == itself);
  }

  private static Expression folded(Expression part) {
    if (part instanceof Literal || !(part.resolved() && part.foldable())) {
      return part.mapChildren(ConditionText::folded);
    }
    try {
      return Expressions.constant(part);
    } catch (RuntimeException failsIfReached) {
      return part;
    }
  }
}
