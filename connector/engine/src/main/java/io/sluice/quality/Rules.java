package io.sluice.quality;

import io.sluice.api.ExpectationResult;
import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.RowCompiler;
import io.sluice.catalyst.RowProgram;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.spec.Expectation;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A write's row rules, compiled on the driver and sent to every task. They read the input, followed
 * by the columns of their {@link RuleCalls}.
 */
public record Rules(
    Refusals refusals, StructType input, List<Expectation> expectations, List<RowProgram> programs)
    implements Serializable {
  private static final Logger LOG = LoggerFactory.getLogger(Rules.class);

  public static Rules compile(
      SparkSession session, Refusals refusals, StructType input, List<Expectation> expectations) {
    return compile(session, refusals, input, expectations, Optional.empty());
  }

  /** The exemption says, of the columns that a rule reads, which rows pass it unseen. */
  public static Rules compile(
      SparkSession session,
      Refusals refusals,
      StructType input,
      List<Expectation> expectations,
      Optional<Function<List<String>, Optional<Column>>> exemption) {
    RowCompiler compiler = new RowCompiler(session, input);
    RuleCalls calls = new RuleCalls(session);
    List<RowProgram> programs = new ArrayList<>();
    for (Expectation rule : expectations) {
      try {
        Column condition = exempting(session, compiler, rule, exemption, calls.conditionOf(rule));
        programs.add(calls.compilerAfter(compiler, input).condition(condition));
      } catch (IllegalArgumentException invalid) {
        throw refusals.of(
            ErrorCode.EXPRESSION_INVALID,
            "rule '%s' cannot be '%s': %s".formatted(rule.name(), rule.sql(), invalid.getMessage()),
            "Write a SQL condition on one row of the input; backticks quote a name. A rule on all"
                + " rows needs the type AGGREGATE.",
            invalid);
      }
    }
    return new Rules(refusals, input, expectations, programs);
  }

  /** What must be TRUE for a row to pass the rule. */
  public static Column conditionOf(
      SparkSession session,
      RowCompiler compiler,
      Expectation rule,
      Optional<Function<List<String>, Optional<Column>>> exemption) {
    return exempting(session, compiler, rule, exemption, Expressions.parse(session, rule.sql()));
  }

  private static Column exempting(
      SparkSession session,
      RowCompiler compiler,
      Expectation rule,
      Optional<Function<List<String>, Optional<Column>>> exemption,
      Column condition) {
    return exemption
        .flatMap(of -> of.apply(compiler.columnsOf(Expressions.parse(session, rule.sql()))))
        .map(exempt -> functions.when(exempt, true).otherwise(condition))
        .orElse(condition);
  }

  public RuleEvaluator open(int partition) {
    return new RuleEvaluator(this, partition);
  }

  /**
   * Adds up the tasks' tallies, and fails the write if a {@code fail} rule is past its tolerance.
   */
  public List<ExpectationResult> judge(long rows, List<List<RuleTally>> byTask) {
    List<ExpectationResult> results = new ArrayList<>();
    for (int index = 0; index < expectations.size(); index++) {
      Expectation rule = expectations.get(index);
      RuleTally total = RuleTally.EMPTY;
      for (List<RuleTally> task : byTask) {
        total = total.plus(task.get(index));
      }
      if (rule.tolerance().isExceeded(total.failed(), rows)) {
        if (rule.action() == Expectation.Action.FAIL) {
          throw failure(rule, "%d of %d rows".formatted(total.failed(), rows), total.sample());
        }
        LOG.warn(
            "Rule '{}' ({}) of {} failed for {} of {} rows",
            rule.name(),
            rule.action().label(),
            refusals.target(),
            total.failed(),
            rows);
      }
      results.add(
          new ExpectationResult(
              rule.name(), rule.action().label(), rows - total.failed(), total.failed()));
    }
    return results;
  }

  PipelineException failure(Expectation rule, String howMany, String sample) {
    return refusals.of(
        ErrorCode.EXPECTATION_FAILED,
        "rule '%s' (%s) failed for %s and tolerates %s; one is %s"
            .formatted(rule.name(), rule.sql(), howMany, rule.tolerance(), sample),
        "Nothing was committed. Correct the input, or give the rule a tolerance or another"
            + " action.");
  }
}
