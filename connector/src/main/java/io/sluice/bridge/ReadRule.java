package io.sluice.bridge;

import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedDataSource;
import org.apache.spark.sql.catalyst.rules.Rule;

/**
 * Replaces a read of one format with the plan of another frame. That frame's own scan then runs,
 * with every optimization that Spark and Delta have for it; a scan that wrapped it would have none.
 */
public final class ReadRule extends Rule<LogicalPlan> {
  private final SparkSession session;
  private final Predicate<String> isOwnFormat;
  private final BiFunction<SparkSession, ReadRequest, Dataset<Row>> reader;

  private ReadRule(
      SparkSession session,
      Predicate<String> isOwnFormat,
      BiFunction<SparkSession, ReadRequest, Dataset<Row>> reader) {
    this.session = session;
    this.isOwnFormat = isOwnFormat;
    this.reader = reader;
  }

  /** As a hint rule, since only those run before Spark looks the format up itself. */
  public static void install(
      SparkSessionExtensions extensions,
      Predicate<String> isOwnFormat,
      BiFunction<SparkSession, ReadRequest, Dataset<Row>> reader) {

    extensions.injectHintResolutionRule(session -> new ReadRule(session, isOwnFormat, reader));
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return plan.resolveOperatorsUp(Plans.everyNode(this::resolve));
  }

  private LogicalPlan resolve(LogicalPlan node) {
    if (!(node instanceof UnresolvedDataSource source && isOwnFormat.test(source.format()))) {
      return node;
    }
    return Plans.inPlaceOf(
        node,
        reader.apply(
            session,
            new ReadRequest(
                Sessions.originalOptions(source.options()),
                Scala.list(source.paths()),
                Optional.ofNullable(source.userSpecifiedSchema().getOrElse(() -> null)),
                source.isStreaming())));
  }
}
