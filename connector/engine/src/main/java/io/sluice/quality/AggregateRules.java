package io.sluice.quality;

import io.sluice.api.ExpectationResult;
import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.RowCompiler;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.interop.Scala;
import io.sluice.spec.Expectation;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The rules over a write's whole input. Tasks stage the columns that these read. */
public final class AggregateRules {
  private static final Logger LOG = LoggerFactory.getLogger(AggregateRules.class);

  private final Refusals refusals;
  private final Map<Expectation, Column> conditions = new LinkedHashMap<>();
  private final Set<String> columns = new HashSet<>();

  /** Takes the aggregate ones among the rules. */
  public AggregateRules(
      SparkSession session, Refusals refusals, StructType input, List<Expectation> rules) {
    this.refusals = refusals;
    for (Expectation rule : rules) {
      if (rule.type() == Expectation.Type.AGGREGATE) {
        try {
          Column condition = Expressions.parse(session, rule.sql());
          columns.addAll(columnsOf(session, input, condition));
          conditions.put(rule, condition);
        } catch (IllegalArgumentException invalid) {
          throw refusals.of(
              ErrorCode.EXPRESSION_INVALID,
              "rule '%s' cannot be '%s': %s"
                  .formatted(rule.name(), rule.sql(), invalid.getMessage()),
              "Write a SQL condition on aggregates of the input, or remove its type AGGREGATE.",
              invalid);
        }
      }
    }
  }

  public Set<String> columns() {
    return columns;
  }

  /** For a batch that is not judged. */
  public List<ExpectationResult> unjudged() {
    return conditions.keySet().stream()
        .map(rule -> new ExpectationResult(rule.name(), rule.action().label(), 0, 0))
        .toList();
  }

  /** Each rule passes or fails once. One with the action {@code fail} then fails the write. */
  public List<ExpectationResult> judge(Supplier<Dataset<Row>> input, long rowCount) {
    if (conditions.isEmpty()) {
      return List.of();
    }
    Dataset<Row> rows = input.get();
    List<Expectation> rules = List.copyOf(conditions.keySet());
    List<Optional<String>> faults = faults(rows, List.copyOf(conditions.values()), rowCount);
    List<ExpectationResult> results = new ArrayList<>();
    for (int index = 0; index < rules.size(); index++) {
      Expectation rule = rules.get(index);
      Optional<String> fault = faults.get(index);
      if (fault.isPresent() && rule.action() == Expectation.Action.FAIL) {
        String why =
            fault.get().isEmpty()
                ? explain(rows, Objects.requireNonNull(conditions.get(rule)))
                : fault.get();
        throw refusals.of(
            ErrorCode.EXPECTATION_FAILED,
            "rule '%s' (%s) failed for the input of %d rows: %s"
                .formatted(rule.name(), rule.sql(), rowCount, why),
            "Nothing was committed. Correct the input, or give the rule the action warn.");
      }
      if (fault.isPresent()) {
        LOG.warn("Rule '{}' (warn) of {} failed", rule.name(), refusals.target());
      }
      int failed = fault.isPresent() ? 1 : 0;
      results.add(new ExpectationResult(rule.name(), rule.action().label(), 1 - failed, failed));
    }
    return results;
  }

  /**
   * For each condition that does not pass, its data error or "". With no rows, {@code max(x) < 9}
   * is NULL for want of anything to judge, so only FALSE fails.
   */
  private static List<Optional<String>> faults(
      Dataset<Row> rows, List<Column> conditions, long rowCount) {
    try {
      Row answers = rows.select(conditions.toArray(Column[]::new)).first();
      return IntStream.range(0, conditions.size())
          .mapToObj(
              index ->
                  (answers.isNullAt(index) ? rowCount == 0 : answers.getBoolean(index))
                      ? Optional.<String>empty()
                      : Optional.of(""))
          .toList();
    } catch (Exception failure) { // Scala does not declare SparkException.
      if (!Expressions.isDataError(failure)) {
        throw failure;
      }
      if (conditions.size() == 1) {
        return List.of(
            rowCount > 0 ? Optional.of(Expressions.describe(failure)) : Optional.empty());
      }
      return conditions.stream()
          .map(condition -> faults(rows, List.of(condition), rowCount).get(0))
          .toList();
    }
  }

  /**
   * The columns that a condition reads.
   *
   * @throws IllegalArgumentException with the reason, unless it gives one boolean for a whole frame
   */
  private static List<String> columnsOf(SparkSession session, StructType schema, Column condition) {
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
  private static String explain(Dataset<Row> rows, Column condition) {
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
