package io.sluice.format.delta.shim;

import io.delta.sql.parser.DeltaSqlParser;
import io.sluice.interop.Unchecked;
import org.apache.spark.sql.catalyst.parser.ParameterContext;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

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
    return Unchecked.call(() -> delegate().parsePlanWithParameters(sql, parameters));
  }
}
