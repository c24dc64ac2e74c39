package io.sluice.catalyst;

import io.sluice.error.Refusals;
import io.sluice.interop.Scala;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.BindReferences;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.expressions.PythonUDF;
import org.apache.spark.sql.catalyst.expressions.Unevaluable;
import org.apache.spark.sql.catalyst.expressions.package$;
import org.apache.spark.sql.catalyst.optimizer.ConstantFolding;
import org.apache.spark.sql.catalyst.optimizer.LikeSimplification;
import org.apache.spark.sql.catalyst.optimizer.OptimizeIn;
import org.apache.spark.sql.catalyst.optimizer.RewriteWithExpression;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Compiles columns over a schema into programs that a task runs on one row at a time. Each method
 * throws {@link IllegalArgumentException}, with the reason, for a column that cannot run that way.
 */
public final class RowCompiler {
  private static final String ONE_ROW_ONLY =
      "it needs more than one row (an aggregate, window, generator or subquery)";

  private final org.apache.spark.sql.classic.SparkSession session;
  private final LocalRelation input;

  public RowCompiler(SparkSession session, StructType schema) {
    this.session = Sessions.classic(session);
    this.input =
        LocalRelation.fromExternalRows(
            Scala.seq(Scala.list(DataTypeUtils.toAttributes(schema.asNullable()))),
            Scala.seq(List.of()));
  }

  /** Each stage selects from the one before it. */
  public RowProgram projection(List<List<Column>> stages) {
    return compile(analyze(stages));
  }

  public RowProgram condition(Column condition) {
    return compile(analyzeCondition(condition));
  }

  /** A condition that gives a row the same answer when it is written and when it is removed. */
  public RowProgram deterministicCondition(Column condition) {
    return compileDeterministic(analyzeCondition(condition));
  }

  /** A deterministic condition whose answer also stays the same on a later day. */
  public RowProgram timelessCondition(Column condition) {
    LogicalPlan plan = analyzeCondition(condition);
    if (plan.containsPattern(TreePattern.CURRENT_LIKE())) {
      throw new IllegalArgumentException("it depends on the current time or session");
    }
    return compileDeterministic(plan);
  }

  private RowProgram compileDeterministic(LogicalPlan plan) {
    if (!plan.deterministic()) {
      throw new IllegalArgumentException("it is not deterministic");
    }
    return compile(plan);
  }

  /** The top-level columns that a condition reads. */
  public List<String> columnsOf(Column condition) {
    return Scala.list(analyzeCondition(condition).references().toSeq()).stream()
        .map(NamedExpression::name)
        .toList();
  }

  /** Of a value that Spark is to compute for each row. */
  public DataType typeOf(Column value) {
    LogicalPlan plan = analyze(List.of(List.of(value)));
    if (!(plan instanceof Project project && project.child() instanceof LocalRelation)
        || plan.containsPattern(TreePattern.PLAN_EXPRESSION())) {
      throw new IllegalArgumentException(ONE_ROW_ONLY);
    }
    return plan.schema().fields()[0].dataType();
  }

  private LogicalPlan analyzeCondition(Column condition) {
    LogicalPlan plan = analyze(List.of(List.of(condition)));
    requireBoolean(plan);
    return plan;
  }

  public static void requireBoolean(LogicalPlan plan) {
    StructField[] output = plan.schema().fields();
    if (output.length != 1 || !output[0].dataType().equals(DataTypes.BooleanType)) {
      throw new IllegalArgumentException(
          "it gives %s, not BOOLEAN"
              .formatted(output.length == 1 ? output[0].dataType().sql() : "several columns"));
    }
  }

  private LogicalPlan analyze(List<List<Column>> stages) {
    try {
      return Plans.of(Plans.select(Plans.frame(session, input), stages));
    } catch (Exception invalid) { // Scala does not declare AnalysisException.
      throw new IllegalArgumentException(Refusals.reason(invalid), invalid);
    } catch (StackOverflowError deep) {
      throw new IllegalArgumentException("its chain of operators is too long for Spark", deep);
    }
  }

  /** Only the optimizer's rules that one row needs: the rest would cost a small write dearly. */
  private RowProgram compile(LogicalPlan analyzed) {
    LogicalPlan plan = session.sessionState().optimizer().FinishAnalysis().apply(analyzed);
    plan = simplify(RewriteWithExpression.apply(plan));
    List<List<Expression>> stages = new ArrayList<>();
    while (plan instanceof Project project) {
      stages.add(
          0,
          Scala.list(project.projectList()).stream()
              .map(column -> bind(column, project.child()))
              .toList());
      plan = project.child();
    }
    if (!(plan instanceof LocalRelation)) {
      throw new IllegalArgumentException(ONE_ROW_ONLY);
    }
    return new RowProgram(stages);
  }

  private static LogicalPlan simplify(LogicalPlan plan) {
    try {
      return LikeSimplification.apply(OptimizeIn.apply(ConstantFolding.apply(plan)));
    } catch (RuntimeException failure) {
      if (Expressions.isDataError(failure)) {
        return plan; // A constant such as 1/0 fails the rows that reach it, not the write.
      }
      throw failure;
    }
  }

  private static Expression bind(NamedExpression column, LogicalPlan source) {
    Expression expression = column instanceof Alias alias ? alias.child() : (Expression) column;
    Expression bound =
        BindReferences.bindReference(
            expression, package$.MODULE$.AttributeSeq(source.output()), false);
    if (bound.exists(part -> part instanceof PythonUDF)) {
      throw new IllegalArgumentException(
          "it calls a Python function, so compute that as a column of the input first");
    }
    if (bound.exists(part -> part instanceof Unevaluable || part instanceof PlanExpression)) {
      throw new IllegalArgumentException(ONE_ROW_ONLY);
    }
    return bound;
  }
}
