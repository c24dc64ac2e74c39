package io.sluice.quality;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.PythonCalls;
import io.sluice.catalyst.RowCompiler;
import io.sluice.spec.Expectation;
import io.sluice.spec.SinkSpec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;

/**
 * The calls of Python functions in a write's row rules. Spark computes each as a further column of
 * the input, in the same scan. The rules read those columns, and no sink sees them.
 */
public final class RuleCalls {
  private static final String PREFIX = "_sluice_call_";

  private final Map<Expression, String> names = new LinkedHashMap<>();
  private final SparkSession session;

  /** With no calls so far. */
  RuleCalls(SparkSession session) {
    this.session = session;
  }

  public static RuleCalls of(SparkSession session, List<Expectation> rules) {
    RuleCalls calls = new RuleCalls(session);
    for (Expectation rule : rowRules(rules)) {
      try {
        if (rule.sql().contains("(")) {
          calls.conditionOf(rule);
        }
      } catch (IllegalArgumentException expected) {
        // It is refused when it is compiled.
      }
    }
    return calls;
  }

  /** The same rows with the calls' columns, which follow those that the rules see. */
  public Dataset<Row> addedTo(Dataset<Row> rows, StructType visible, SinkSpec sink) {
    if (names.isEmpty()) {
      return rows;
    }
    Rules.compile(
        session,
        sink.target().refusals(),
        visible,
        rowRules(sink.expectations())); // For its refusals.
    List<Column> columns = new ArrayList<>(List.of(Expressions.columns(rows.columns())));
    columns.addAll(
        visible.size(),
        names.entrySet().stream()
            .map(call -> ExpressionUtils.column(call.getKey()).as(call.getValue()))
            .toList());
    // Without a filter that it cannot move, Spark would compute the input's own UDFs again for the
    // calls, and a rule could judge another value than the one that is written.
    String barrier = PREFIX + "barrier";
    return rows.withColumn(barrier, functions.spark_partition_id())
        .where(functions.col(barrier).geq(0))
        .select(columns.toArray(Column[]::new));
  }

  public boolean isEmpty() {
    return names.isEmpty();
  }

  public StructType removedFrom(StructType rows) {
    return Columns.filter(rows, column -> !names.containsValue(column.name()));
  }

  /** False if the rows were prepared for other rules. */
  public boolean areThoseOf(StructType rows) {
    return Stream.of(rows.fieldNames())
        .filter(name -> name.startsWith(PREFIX))
        .toList()
        .equals(List.copyOf(names.values()));
  }

  /** Over the columns of its calls, which are known from here on. */
  Column conditionOf(Expectation rule) {
    return PythonCalls.replaced(
        session,
        Expressions.parse(session, rule.sql()),
        call -> {
          names.putIfAbsent(call, "%s%d_%x".formatted(PREFIX, names.size(), rule.sql().hashCode()));
          return names.get(call);
        });
  }

  /** Compiles over the input, followed by the calls that are known. */
  RowCompiler compilerAfter(RowCompiler ofInput, StructType input) {
    StructType all = input;
    for (Map.Entry<Expression, String> call : names.entrySet()) {
      all = all.add(call.getValue(), ofInput.typeOf(ExpressionUtils.column(call.getKey())));
    }
    return names.isEmpty() ? ofInput : new RowCompiler(session, all);
  }

  private static List<Expectation> rowRules(List<Expectation> rules) {
    return rules.stream().filter(rule -> rule.type() == Expectation.Type.ROW).toList();
  }
}
