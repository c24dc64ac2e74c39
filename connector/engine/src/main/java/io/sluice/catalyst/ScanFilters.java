package io.sluice.catalyst;

import io.sluice.error.Refusals;
import io.sluice.interop.Scala;
import io.sluice.shim.SparkShims;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.CurrentTimestampLike;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.LocalTimestamp;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation$;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.types.StructType;
import org.slf4j.LoggerFactory;

/**
 * Finds the filters that Spark will push down to a query's scans. It optimizes a copy of the query
 * whose sources are stubs, so that no source lists files, and Delta cannot replace a scan by an
 * answer from its statistics.
 */
public final class ScanFilters {
  private ScanFilters() {}

  /**
   * One scan of a source.
   *
   * @param source the query's leaf
   * @param stub what stood for it; the filters refer to its columns
   * @param filters a row that fails any of them has no effect on the query's result
   */
  public record Scan(LogicalPlan source, LogicalPlan stub, List<Expression> filters) {
    /** Whether each conjunct of the condition is one of the filters. */
    public boolean hasFilter(SparkSession session, Column condition) {
      LogicalPlan filtered = Plans.of(Plans.frame(session, stub).where(condition));
      return optimize(session, filtered) instanceof Filter filter
          && conjuncts(filter.condition()).stream()
              .allMatch(wanted -> filters.stream().anyMatch(wanted::semanticEquals));
    }
  }

  /** The scans of the wanted leaves. A leaf may be scanned several times, or not at all. */
  public static List<Scan> of(
      SparkSession session, LogicalPlan query, Predicate<LogicalPlan> isWanted) {
    LogicalPlan stubbed =
        query.transformUpWithSubqueries(Plans.everyNode(node -> stub(session, node)));
    List<Scan> scans = new ArrayList<>();
    collect(optimize(session, stubbed), List.of(), scans);
    return scans.stream().filter(scan -> isWanted.test(scan.source())).toList();
  }

  private static LogicalPlan stub(SparkSession session, LogicalPlan node) {
    if (!(node instanceof LogicalRelation
        || node instanceof DataSourceV2Relation
        || node instanceof LocalRelation)) {
      return node.transformExpressionsUp(Plans.everyNode(part -> hideClock(session, part)));
    }
    return stubOf(session, node);
  }

  private static LogicalPlan stubOf(SparkSession session, LogicalPlan node) {
    return Plans.with(
        LogicalRelation$.MODULE$.apply(new Stub(session, node), false),
        Map.of("output", node.output()));
  }

  /**
   * The optimizer would put the present time in, and so make a rival's later rows fail a filter
   * such as {@code at <= now()}. It cannot evaluate a subquery on a stub, and filters with one are
   * left out.
   */
  private static Expression hideClock(SparkSession session, Expression part) {
    if (!(part instanceof CurrentTimestampLike || part instanceof LocalTimestamp)) {
      return part;
    }
    return SparkShims.scalarSubquery(
        Expressions.project(part, "now", stubOf(session, new OneRowRelation())));
  }

  /** A plan that is not optimized has fewer filters at its scans, which errs on the safe side. */
  private static LogicalPlan optimize(SparkSession session, LogicalPlan plan) {
    try {
      return Sessions.whileActive(
          session, () -> Sessions.classic(session).sessionState().optimizer().execute(plan));
    } catch (Exception failure) { // Scala does not declare AnalysisException.
      LoggerFactory.getLogger(ScanFilters.class)
          .info("The filters of an input are not known: {}", Refusals.reason(failure));
      return plan;
    }
  }

  private static void collect(LogicalPlan node, List<Expression> filters, List<Scan> scans) {
    if (node instanceof LogicalRelation leaf && leaf.relation() instanceof Stub stub) {
      scans.add(new Scan(stub.source, node, filters));
      return;
    }
    List<Expression> own =
        node instanceof Filter filter
            ? conjuncts(filter.condition()).stream().filter(ScanFilters::isRepeatable).toList()
            : List.of();
    Scala.list(node.children()).forEach(child -> collect(child, own, scans));
    Scala.list(node.subqueries()).forEach(subquery -> collect(subquery, List.of(), scans));
  }

  /** A user's function may look at anything, whatever it declares. */
  private static boolean isRepeatable(Expression filter) {
    return filter.deterministic()
        && !filter.exists(
            part -> part instanceof PlanExpression || part instanceof UserDefinedExpression);
  }

  private static List<Expression> conjuncts(Expression condition) {
    if (!(condition instanceof And and)) {
      return List.of(condition);
    }
    List<Expression> all = new ArrayList<>(conjuncts(and.left()));
    all.addAll(conjuncts(and.right()));
    return all;
  }

  /** A source about which the optimizer knows only the columns. */
  private static final class Stub extends BaseRelation {
    private final SparkSession session;
    private final LogicalPlan source;

    Stub(SparkSession session, LogicalPlan source) {
      this.session = session;
      this.source = source;
    }

    @Override
    public SQLContext sqlContext() {
      return session.sqlContext();
    }

    @Override
    public StructType schema() {
      return source.schema();
    }
  }
}
