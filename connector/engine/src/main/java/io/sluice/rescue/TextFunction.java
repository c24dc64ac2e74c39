package io.sluice.rescue;

import io.sluice.interop.Scala;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.ApplyFunctionExpression;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.functions.ScalarFunction;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * Java code over rescued columns, inside a query. It is NULL where they all are.
 *
 * @param isDeterministic if not, Spark neither drops it nor moves a filter below it
 */
record TextFunction(String name, int arity, boolean isDeterministic, Body body)
    implements ScalarFunction<UTF8String> {
  interface Body extends Serializable {
    @Nullable String apply(List<@Nullable String> texts);
  }

  static Expression call(String name, List<? extends Expression> texts, Body body) {
    return new ApplyFunctionExpression(
        new TextFunction(name, texts.size(), true, body), Scala.<Expression>seq(texts));
  }

  /** Leaves out the rows for which the body gives a text. The body sees each row that has one. */
  static LogicalPlan guard(LogicalPlan rows, Expression text, Body body) {
    TextFunction check = new TextFunction("check_rescued", 1, false, body);
    return new Filter(
        new IsNull(new ApplyFunctionExpression(check, Scala.<Expression>seq(List.of(text)))), rows);
  }

  @Override
  public @Nullable UTF8String produceResult(InternalRow row) {
    int first = 0;
    while (first < arity && row.isNullAt(first)) {
      first++;
    }
    if (first == arity) {
      return null;
    }
    List<@Nullable String> texts = new ArrayList<>();
    for (int index = 0; index < arity; index++) {
      texts.add(row.isNullAt(index) ? null : row.getUTF8String(index).toString());
    }
    return UTF8String.fromString(body.apply(texts));
  }

  @Override
  public DataType[] inputTypes() {
    return Collections.nCopies(arity, DataTypes.StringType).toArray(DataType[]::new);
  }

  @Override
  public DataType resultType() {
    return DataTypes.StringType;
  }
}
