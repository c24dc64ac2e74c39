package io.sluice.catalyst;

import io.sluice.expr.sql.DatabricksFunctions;
import io.sluice.expr.sql.DatabricksSql;
import io.sluice.expr.sql.JsonPath;
import io.sluice.interop.Scala;
import io.sluice.name.Names;
import java.util.List;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry;
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry$;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SemiStructuredExtract;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;
import org.apache.spark.sql.catalyst.plans.logical.Deduplicate;
import org.apache.spark.sql.catalyst.plans.logical.Distinct;
import org.apache.spark.sql.catalyst.plans.logical.EventTimeWatermark;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;

/** Lets a session run SQL that was written for Databricks. */
public record Dialect(SparkSession session) implements DatabricksSql.Functions {
  /** In place of Spark's {@code expr}, for the thread's session. */
  public static Column column(String sql) {
    Dialect dialect = new Dialect(SparkSession.active());
    return functions.expr(dialect.prepared(DatabricksSql.expression(sql, dialect, true)));
  }

  /** The statement in Spark's SQL. */
  public String statement(String sql) {
    return prepared(DatabricksSql.statement(sql, this));
  }

  /** For a look at its structure. It may call a function that an earlier one has yet to create. */
  String statementWithAnyCalls(String sql) {
    DatabricksSql.Functions any =
        new DatabricksSql.Functions() {
          @Override
          public boolean exists(String name) {
            return DatabricksFunctions.isForeign(name) || Dialect.this.exists(name);
          }

          @Override
          public boolean isAggregate(String name) {
            return Dialect.this.isAggregate(name);
          }
        };
    return prepared(DatabricksSql.statement(sql, any));
  }

  String expression(String sql) {
    return prepared(DatabricksSql.expression(sql, this, false));
  }

  @Override
  public boolean exists(String name) {
    try {
      return name.contains(".")
          ? Catalogs.isCatalog(session, Expressions.nameParts(name).get(0))
              || name.startsWith("system.")
          : session.catalog().functionExists(Names.quoted(name));
    } catch (Exception failure) { // Scala does not declare AnalysisException.
      if (failure instanceof AnalysisException) {
        return false; // The current catalog has no functions at all.
      }
      throw failure;
    }
  }

  @Override
  public boolean isAggregate(String name) {
    return Scala.optional(FunctionRegistry$.MODULE$.expressions().get(name))
        .filter(function -> "agg_funcs".equals(function._1().getGroup()))
        .isPresent();
  }

  /**
   * For a stream that appends. Spark takes DISTINCT for an aggregation, which it refuses there
   * without a watermark. Deduplication gives each row once, when it first arrives.
   */
  public static Dataset<Row> withDistinctAsDeduplication(Dataset<Row> stream) {
    LogicalPlan plan = Plans.of(stream);
    return plan.exists(Dialect::isEndlessDistinct)
        ? Plans.frame(
            stream.sparkSession(),
            plan.transformUp(
                Plans.everyNode(
                    node ->
                        isEndlessDistinct(node)
                            ? new Deduplicate(node.output(), ((Distinct) node).child())
                            : node)))
        : stream;
  }

  private static boolean isEndlessDistinct(LogicalPlan node) {
    return node instanceof Distinct
        && node.isStreaming()
        && Scala.list(node.output()).stream()
            .map(Attribute::metadata)
            .noneMatch(metadata -> metadata.contains(EventTimeWatermark.delayKey()));
  }

  /** Only a session that needs the function gets it. */
  private String prepared(String sql) {
    if (sql.contains(DatabricksSql.PATH_FUNCTION)) {
      FunctionRegistry registry = Sessions.classic(session).sessionState().functionRegistry();
      synchronized (registry) {
        if (!exists(DatabricksSql.PATH_FUNCTION)) {
          registry.createOrReplaceTempFunction(
              DatabricksSql.PATH_FUNCTION, Dialect::pathOf, "internal");
        }
      }
    }
    return sql;
  }

  /** Spark calls this once the value's type is known. */
  private static Expression pathOf(scala.collection.immutable.Seq<Expression> arguments) {
    Expression value = arguments.head();
    if (!(value.dataType() instanceof StringType)) {
      String path = arguments.last().eval(null).toString();
      return new SemiStructuredExtract(value, JsonPath.parse(path).forVariant());
    }
    return new StaticInvoke(
        JsonExtraction.class,
        DataTypes.StringType,
        "extract",
        arguments,
        Scala.seq(List.of()),
        true,
        true,
        true,
        Scala.none());
  }
}
