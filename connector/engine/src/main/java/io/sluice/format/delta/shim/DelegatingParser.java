package io.sluice.format.delta.shim;

import io.delta.sql.parser.DeltaSqlParser;
import io.sluice.interop.Unchecked;
import org.apache.spark.sql.catalyst.parser.ParameterContext;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;

/** Extends Delta's parser only to inherit its delegating methods, which differ between Sparks. */
public class DelegatingParser extends DeltaSqlParser {
  public DelegatingParser(ParserInterface delegate) {
    super(delegate);
  }

  @Override
  public LogicalPlan parsePlan(String sql) {
    return Unchecked.call(() -> delegate().parsePlan(sql));
  }

  @Override
  public LogicalPlan parsePlanWithParameters(String sql, ParameterContext parameters) {
    LogicalPlan plan = Unchecked.call(() -> delegate().parsePlanWithParameters(sql, parameters));
    // Delta's parser drops the parameters, which Spark has bound while parsing since 4.1.
    return delegate() instanceof DeltaSqlParser delta
            && plan.containsPattern(TreePattern.PARAMETER())
        ? Unchecked.call(() -> delta.delegate().parsePlanWithParameters(sql, parameters))
        : plan;
  }
}
